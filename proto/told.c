#include "proto/told.h"

#include <string.h>

bool tb_fail_as_told(const tb_msg_Error *told, tb_error *error) {
    tb_code code = TB_INVALID;
    while (code < TB_INTERNAL && !(told->code && strcmp(told->code, tb_code_name(code)) == 0)) {
        code++;
    }
    return tb_fail(error, code, "%s", told->message ? told->message : "no cause was given");
}
