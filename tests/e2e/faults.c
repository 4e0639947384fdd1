// Preloaded into a server, this fails the allocations that a test picks, moves the clock past time-outs and
// weighs the heap.
//
// faults.py maps the file that FAULT_PLAN names too, and may change the plan at any time.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

typedef struct fault_plan {
    _Atomic int64_t count;      // of allocations so far
    _Atomic int64_t first, end; // those whose numbers are in this range fail
    _Atomic int64_t seconds_ahead;
    _Atomic int64_t heap_bytes; // in use; counted, if it is negative, when the server next looks at its clock
} fault_plan;

static fault_plan *plan;
static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void map_plan(void) {
    const char *path = getenv("FAULT_PLAN");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) {
        abort();
    }
    close(file);
    plan = mapped;
}

static bool should_fail(void) {
    if (!plan || is_spared) {
        return false;
    }
    int64_t number = plan->count++;
    if (number < plan->first || number >= plan->end) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

// The function behind one of ours is libc's, or a sanitizer's.
static void *find_next(void *_Atomic *found, const char *name) {
    if (!*found) {
        *found = dlsym(RTLD_NEXT, name);
    }
    return *found;
}

void *malloc(size_t size) {
    static void *_Atomic next;
    return should_fail() ? NULL : ((void *(*)(size_t))find_next(&next, "malloc"))(size);
}

void *calloc(size_t nmemb, size_t size) {
    static void *_Atomic next;
    return should_fail() ? NULL : ((void *(*)(size_t, size_t))find_next(&next, "calloc"))(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    static void *_Atomic next;
    return size && should_fail() ? NULL : ((void *(*)(void *, size_t))find_next(&next, "realloc"))(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    static void *_Atomic next;
    return should_fail() ? NULL : ((void *(*)(size_t, size_t))find_next(&next, "aligned_alloc"))(alignment, size);
}

// A sanitizer calls this as each thread starts, and aborts if it fails.
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr) {
    static void *_Atomic next;
    is_spared = true;
    int status = ((int (*)(pthread_t, pthread_attr_t *))find_next(&next, "pthread_getattr_np"))(th, attr);
    is_spared = false;
    return status;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    static void *_Atomic next;
    int status = ((int (*)(clockid_t, struct timespec *))find_next(&next, "clock_gettime"))(clock_id, tp);
    if (status == 0 && plan && (clock_id == CLOCK_MONOTONIC || clock_id == CLOCK_MONOTONIC_COARSE)) {
        tp->tv_sec += plan->seconds_ahead;
    }
    if (plan && plan->heap_bytes < 0) {
        struct mallinfo2 heap = mallinfo2();
        plan->heap_bytes = (int64_t)(heap.uordblks + heap.hblkhd);
    }
    return status;
}
