// Runs the fuzz targets on their seeds and on every input that once broke something, with any compiler.
#include "tests/fuzz/input.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/target.h"
#include "tests/unit/check.h"

static void require_accepted(const fuzz_target *target, const char *name, tb_bytes input) {
    if (!fuzz_run(target, input)) {
        fail_msg("%s refuses its seed %s: %s", target->name, name, fuzz_last_refusal.message);
    }
}

// Or else the fuzzer would start from nothing, and never get past the parser.
static void every_target_has_seeds_and_accepts_them(void **state) {
    (void)state;
    fuzz_expects_answers = true;
    for (const fuzz_target *const *target = fuzz_targets; *target; target++) {
        assert_true(fuzz_each_seed(*target, require_accepted) > 0);
    }
}

// A target aborts on a broken promise, so the last name printed is the one at fault.
static void replay(const fuzz_target *target, const char *name, tb_bytes input) {
    print_message("%s/%s\n", target->name, name);
    fuzz_run(target, input);
}

static void no_case_breaks_a_promise(void **state) {
    (void)state;
    fuzz_expects_answers = false;
    for (const fuzz_target *const *target = fuzz_targets; *target; target++) {
        fuzz_each_case(*target, replay);
    }
}

int main(int argc, char **argv) {
    fuzz_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_has_seeds_and_accepts_them),
        cmocka_unit_test(no_case_breaks_a_promise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
