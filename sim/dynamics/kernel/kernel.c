#include "sim/dynamics/kernel/common.h"

const tb_kernel TB_WIDE(tb_kernel) = {
    .width = TB_LANES,
    .parts =
        {
            [TB_STAGE_BODIES] = &TB_WIDE(tb_body_part),
            [TB_STAGE_JOINTS] = &TB_WIDE(tb_joint_part),
            [TB_STAGE_CONTACTS] = &TB_WIDE(tb_contact_part),
            [TB_STAGE_STATIC_CONTACTS] = &TB_WIDE(tb_static_contact_part),
        },
};
