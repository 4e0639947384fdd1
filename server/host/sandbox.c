#include "server/host/sandbox.h"

#include "server/host/limits.h"
#include "sim/base/array.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define THIS_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define THIS_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, otherwise_skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, otherwise_skip)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE(code) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (code))
#define ALLOW_CALL(name) IF_EQUAL(SYS_##name, 1), ALLOW

// Allows a call whose first argument passes a test. Both architectures are little-endian, so this reads its low half.
#define ALLOW_CALL_IF(name, test, value)                                                                               \
    IF_EQUAL(SYS_##name, 4), LOAD(args[0]), BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), ALLOW, REFUSE(EPERM)

// Other calls fail rather than kill, since libraries look for optional files such as the time zone's.
static bool filter_system_calls(void) {
    // clang-format off
    struct sock_filter rules[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, THIS_ARCHITECTURE, 1, 0), REFUSE(EPERM),
        LOAD(nr),
        ALLOW_CALL(read), ALLOW_CALL(write), ALLOW_CALL(writev), ALLOW_CALL(close),
        ALLOW_CALL(brk), ALLOW_CALL(mmap), ALLOW_CALL(mremap), ALLOW_CALL(munmap), ALLOW_CALL(mprotect),
        ALLOW_CALL(madvise),
        ALLOW_CALL(futex), ALLOW_CALL(set_robust_list), ALLOW_CALL(rseq), ALLOW_CALL(sched_yield),
        ALLOW_CALL(sched_getaffinity), ALLOW_CALL(getpid), ALLOW_CALL(gettid),
        ALLOW_CALL(rt_sigaction), ALLOW_CALL(rt_sigprocmask), ALLOW_CALL(rt_sigreturn), ALLOW_CALL(sigaltstack),
        ALLOW_CALL(clock_gettime), ALLOW_CALL(gettimeofday), ALLOW_CALL(nanosleep), ALLOW_CALL(clock_nanosleep),
        ALLOW_CALL(getrandom), ALLOW_CALL(restart_syscall), ALLOW_CALL(exit), ALLOW_CALL(exit_group),
        ALLOW_CALL_IF(tgkill, BPF_JEQ, (uint32_t)getpid()), // for abort
        ALLOW_CALL_IF(clone, BPF_JSET, CLONE_THREAD),
        IF_EQUAL(SYS_clone3, 1), REFUSE(ENOSYS), // a filter cannot read its flags; libc then uses clone
        REFUSE(EPERM),
    };
    // clang-format on
    struct sock_fprog program = {.len = TB_COUNT(rules), .filter = rules};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 || errno == EINVAL; // a kernel without seccomp
}

static bool isolate(void) {
    // The server's own descriptors close on exec; this is for any that it inherited.
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           filter_system_calls();
}

#else

static bool isolate(void) {
    return true;
}

#endif

// Importing is never as urgent as a tick.
enum {
    NICENESS = 5
};

// Keeps a limit that is already lower.
static bool lower_limit(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0) {
        return false;
    }
    limit.rlim_cur = limit.rlim_max = limit.rlim_cur < most ? limit.rlim_cur : most;
    return setrlimit(resource, &limit) == 0;
}

bool tb_enter_sandbox(int thread_count, tb_error *error) {
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    bool limited =
        lower_limit(RLIMIT_CORE, 0) && lower_limit(RLIMIT_CPU, (rlim_t)TB_LIMIT_IMPORT_SECONDS * (rlim_t)thread_count);
    if (!TB_SANITIZED) {
        limited =
            limited && lower_limit(RLIMIT_AS, (rlim_t)TB_LIMIT_IMPORTER_MIB * TB_MIB) && lower_limit(RLIMIT_FSIZE, 0);
    }
    return (limited && isolate()) || tb_fail(error, TB_INTERNAL, "cannot confine the importer: %s", strerror(errno));
}
