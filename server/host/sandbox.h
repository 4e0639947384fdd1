// Confines the calling process, so that it can read an untrusted file.
#pragma once

#include "sim/base/error.h"

// Sanitizers reserve terabytes of address space, and write their reports to standard error.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TB_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TB_SANITIZED 1
#endif
#endif
#ifndef TB_SANITIZED
#define TB_SANITIZED 0
#endif

// Limits memory and processor time, and lowers the priority. On Linux the process also dies with its parent, and can
// from then on only compute, start threads and use its standard streams. Call it before any thread starts.
bool tb_enter_sandbox(int thread_count, tb_error *error);
