/* The working folder, and the files that the subject opens. An input's files are written before it
 * runs. Afterwards, whatever the subject left open is closed and the folder is emptied. */

enum { EFFORT_PER_INPUT_FILE = 8000, EFFORT_PER_LOOKUP = 2000 };

static void write_file(const char *name, struct blob content) {
    int file = openat(W->folder, name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (file < 0 || write(file, content.bytes, content.size) != (ssize_t)content.size)
        give_up("writing an input file");
    close(file);
    RUN->record.effort += EFFORT_PER_INPUT_FILE;
    RUN->touched_folder = true;
}

static void empty_folder(int parent, const char *name) {
    /* The subject may have taken away our rights to the folder. The confinement checks every change
     * of mode, which is slow, so one is made only if it is needed. */
    struct stat64 status;
    if (fstatat64(parent, name, &status, 0) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (!folder) return;
    while (true) {
        struct dirent64 *entry = readdir64(folder);
        if (!entry) break;
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        if (unlinkat(dirfd(folder), entry->d_name, 0) == 0 || errno != EISDIR) continue;
        empty_folder(dirfd(folder), entry->d_name);
        unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR);
    }
    closedir(folder);
}

static void close_files(void) {
    while (RUN->open_count) {
        struct open_file file = W->open[--RUN->open_count];
        if (file.stream) {
            /* The file is about to be deleted, so its buffer is not worth writing. */
            __fpurge(file.stream);
            fclose(file.stream);
        } else {
            close(file.descriptor);
        }
    }
    if (RUN->touched_folder) empty_folder(W->folder, ".");
}

static bool leaves_folder(const char *path) {
    return path[0] == '/' || strstr(path, "..");
}

static int file_channel(const char *path) {
    for (int i = 0; i < RUN->file_count; i++)
        if (!strcmp(path, W->file_names[i].bytes)) return CHANNEL_FIRST_FILE + i;
    return NO_CHANNEL;
}

/* Follows every call that looks up a path. A missing file is logged, so that the search can supply
 * it. A path outside the folder makes the run doubtful, since it depends on the machine. */
static void looked_for(const char *path, bool missing, void *caller) {
    int error = errno;
    RUN->record.effort += EFFORT_PER_LOOKUP;
    if (leaves_folder(path)) {
        if (strcmp(path, "/dev/null")) doubt();
    } else if (missing && error == ENOENT && asked(WANT_READS)) {
        int64_t name = note(path, strlen(path));
        if (name >= 0) log_read(CHANNEL_FIRST_FILE, WANT_FILE, name, 0, caller);
    }
    errno = error;
}

static void track(FILE *stream, int descriptor, const char *path, void *caller) {
    if (descriptor < 0) return;
    W->open[RUN->open_count++] = (struct open_file){
        .stream = stream, .descriptor = descriptor, .channel = file_channel(path)};
    if (RUN->open_count == MAX_OPEN) finish(TOO_MUCH_MEMORY, 0, caller);
}

/* Finds an open file by its stream, or by its descriptor if the stream is NULL. */
static struct open_file *tracked(FILE *stream, int descriptor) {
    for (struct open_file *file = W->open; file < W->open + RUN->open_count; file++)
        if (stream ? file->stream == stream : file->descriptor == descriptor) return file;
    return NULL;
}

static void forget(struct open_file *file) {
    if (file) *file = W->open[--RUN->open_count];
}

/* Takes note of the result of fopen or freopen, and returns it. */
static FILE *opened(FILE *stream, const char *path, const char *mode, void *caller) {
    if (!path) return stream;
    RUN->touched_folder |= mode[0] != 'r';
    RUN->opened_for_writing |= mode[0] != 'r' || strchr(mode, '+');
    looked_for(path, !stream, caller);
    track(stream, stream ? fileno(stream) : NO_DESCRIPTOR, path, caller);
    return stream;
}

/* Whether this is one of the standard streams that streams.c keeps in memory. */
static bool is_virtual(FILE *stream) {
    return !asked(FORK) && (stream == W->in || stream == W->out || stream == W->err);
}

FILE *hook_fopen(const char *path, const char *mode) {
    return opened(fopen(path, mode), path, mode, CALLER);
}

FILE *hook_freopen(const char *path, const char *mode, FILE *stream) {
    if (!is_virtual(stream)) {
        forget(tracked(stream, NO_DESCRIPTOR));
        return opened(freopen(path, mode, stream), path, mode, CALLER);
    }
    /* The next input needs the virtual stream, so it stays open and only its variable changes. */
    FILE *file = path ? opened(fopen(path, mode), path, mode, CALLER) : stream;
    if (file) {
        FILE **variable = stream == W->in ? &stdin : stream == W->out ? &stdout : &stderr;
        *variable = file;
    }
    return file;
}

int hook_fclose(FILE *stream) {
    if (is_virtual(stream)) return stream == W->in ? 0 : fflush(stream);
    forget(tracked(stream, NO_DESCRIPTOR));
    return fclose(stream);
}

int hook_open(const char *path, int flags, mode_t mode) {
    int descriptor = open(path, flags, mode);
    RUN->touched_folder |= flags & O_CREAT;
    RUN->opened_for_writing |= (flags & O_ACCMODE) != O_RDONLY;
    looked_for(path, descriptor < 0, CALLER);
    track(NULL, descriptor, path, CALLER);
    return descriptor;
}

int hook_close(int descriptor) {
    struct open_file *file = tracked(NULL, descriptor);
    if (file && !file->stream) forget(file);
    /* Without a fork, a descriptor that the subject did not open is the worker's, and stays open.
     * Closing a standard one then seems to succeed, and closing any other fails with EBADF. */
    int status;
    if (file || asked(FORK))
        status = close(descriptor);
    else if (descriptor >= STDIN_FILENO && descriptor <= STDERR_FILENO)
        status = 0;
    else
        status = close(NO_DESCRIPTOR);
    return status;
}

int hook_stat(const char *path, struct stat *result) {
    int status = stat(path, result);
    looked_for(path, status != 0, CALLER);
    return status;
}

int hook_access(const char *path, int mode) {
    int status = access(path, mode);
    looked_for(path, status != 0, CALLER);
    return status;
}
