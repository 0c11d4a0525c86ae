/* Adds the files that a whole program has written to the hash of its output. */

/* Returns false if there is no such file, or if it is too large for a test to check. */
static bool hash_file(const char *name, uint32_t *hash) {
    enum { LARGEST_CHECKED = 32 << 10 };
    struct stat64 status;
    if (fstatat64(W->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_CHECKED) return false;
    int file = openat(W->folder, name, O_RDONLY);
    if (file < 0) return false;
    *hash = hash_bytes(0, name, strlen(name) + 1);
    char part[1024];
    for (ssize_t size; (size = read(file, part, sizeof part)) > 0;)
        *hash = hash_bytes(*hash, part, size);
    close(file);
    return true;
}

/* This must agree with `hash_results` in host/src/exec/wire/decode.rs. The hashes are added up,
 * because a folder lists its files in any order. */
static void hash_written_files(enum end end) {
    if (!asked(WANT_OUTPUT) || !RUN->opened_for_writing || RUN->program) return;
    for (struct open_file *file = W->open; file < W->open + RUN->open_count; file++)
        if (file->stream && end == EXITED) fflush(file->stream);
    DIR *folder = fdopendir(openat(W->folder, ".", O_RDONLY | O_DIRECTORY));
    if (!folder) return;
    for (struct dirent64 *entry; (entry = readdir64(folder));) {
        uint32_t hash;
        if (!hash_file(entry->d_name, &hash)) continue;
        RUN->record.output_hash += hash;
        RUN->record.effort += EFFORT_PER_INPUT_FILE;
    }
    closedir(folder);
}
