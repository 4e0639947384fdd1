// The one error type: a code for programs and a sentence for people.
#pragma once

#include <stdbool.h>

typedef enum tb_code {
    TB_OK,
    TB_INVALID,      // the input is wrong
    TB_NOT_FOUND,    // it names something that does not exist
    TB_CONFLICT,     // it is not possible in the present state
    TB_TOO_LARGE,    // it passes a limit on size, count or time
    TB_UNSUPPORTED,  // it is well formed, but in a format or version that we do not read
    TB_UNAUTHORIZED, // the token is missing or wrong
    TB_FORBIDDEN,    // the caller may not do it
    TB_UNAVAILABLE,  // memory or a queue is full, or we are shutting down; it may work later
    TB_RATE_LIMITED, // the caller has asked too much of late
    TB_MOVED,        // the world is on another server now
    TB_INTERNAL,     // the system or Tumble itself failed
} tb_code;

typedef struct tb_error {
    tb_code code;
    char message[512]; // one line of UTF-8: the place, then the cause
} tb_error;

#define TB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Sets `error`, which may be NULL. Control characters and broken UTF-8 become '?', so the message is safe to print.
void tb_error_set(tb_error *error, tb_code code, const char *format, ...) TB_PRINTF(3);

// Puts a place in front of the message: "bodies[3]" turns "radius is 0" into "bodies[3]: radius is 0".
void tb_error_prefix(tb_error *error, const char *format, ...) TB_PRINTF(2);

// The same two as expressions that are false, for `return tb_fail(error, TB_INVALID, "...")`.
#define tb_fail(...) (tb_error_set(__VA_ARGS__), false)
#define tb_fail_at(...) (tb_error_prefix(__VA_ARGS__), false)
#define tb_fail_memory(error) tb_fail(error, TB_UNAVAILABLE, "out of memory")

// The code as it is spelled on the wire, such as "not_found".
const char *tb_code_name(tb_code code);

// Replaces control characters and broken UTF-8 with '?'.
void tb_make_printable(char *text);
