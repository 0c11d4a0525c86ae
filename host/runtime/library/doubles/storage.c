/* The storage behind stubs that read and write a device, such as a flash chip or a sensor's
 * registers. Only the pages that have been written take memory, so any address will do. */

enum { STORAGE_PAGE = 256, STORAGE_BUCKETS = 256, ERASED_BYTE = 0xff };

struct storage_page {
    struct storage_page *next;
    int device;
    unsigned long long block, number;
    unsigned char bytes[STORAGE_PAGE];
};

static struct storage_page **storage_buckets;

/* All pages of a block are in one list, so that the block is quick to erase. */
static struct storage_page **pages_near(unsigned long long block) {
    if (!storage_buckets) storage_buckets = reserve_zeros(STORAGE_BUCKETS * sizeof(void *));
    return &storage_buckets[block % STORAGE_BUCKETS];
}

static struct storage_page *find_page(int device, unsigned long long block,
                                      unsigned long long number) {
    struct storage_page *page = *pages_near(block);
    while (page && (page->device != device || page->block != block || page->number != number))
        page = page->next;
    return page;
}

/* How many of `size` bytes from an offset on lie in the same page. */
static size_t part_in_page(unsigned long long offset, size_t size) {
    size_t room = STORAGE_PAGE - (size_t)(offset % STORAGE_PAGE);
    return size < room ? size : room;
}

void stub_load(int device, unsigned long long block, unsigned long long offset, volatile void *to,
               size_t size) {
    size_t done, part;
#ifdef COVHOUND_DRIVER
    note_storage_read(device, block, offset, size);
#endif
    for (done = 0; to && done < size; done += part, offset += part) {
        const struct storage_page *page = find_page(device, block, offset / STORAGE_PAGE);
        part = part_in_page(offset, size - done);
        if (page)
            memcpy((char *)to + done, page->bytes + offset % STORAGE_PAGE, part);
        else
            memset((char *)to + done, ERASED_BYTE, part);
    }
}

void stub_store(int device, unsigned long long block, unsigned long long offset,
                const volatile void *from, size_t size) {
    size_t done, part;
    for (done = 0; from && done < size; done += part, offset += part) {
        struct storage_page *page = find_page(device, block, offset / STORAGE_PAGE);
        if (!page) {
            page = reserve_zeros(sizeof *page);
            page->next = *pages_near(block);
            page->device = device;
            page->block = block;
            page->number = offset / STORAGE_PAGE;
            memset(page->bytes, ERASED_BYTE, sizeof page->bytes);
            *pages_near(block) = page;
        }
        part = part_in_page(offset, size - done);
        memcpy(page->bytes + offset % STORAGE_PAGE, (const char *)from + done, part);
    }
}

void stub_erase(int device, unsigned long long block, unsigned long long offset,
                unsigned long long size) {
    struct storage_page *page;
    unsigned long long end = offset + size < offset ? ~0ULL : offset + size;
    for (page = *pages_near(block); page; page = page->next) {
        unsigned long long start = page->number * STORAGE_PAGE;
        unsigned long long from = offset > start ? offset - start : 0;
        unsigned long long to = end > start ? end - start : 0;
        if (to > STORAGE_PAGE) to = STORAGE_PAGE;
        if (page->device == device && page->block == block && from < to)
            memset(page->bytes + from, ERASED_BYTE, (size_t)(to - from));
    }
}
