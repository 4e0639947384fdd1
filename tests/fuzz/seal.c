#include "tests/fuzz/seal.h"

#include "server/store/recording.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/world.h"

#include <sodium.h>

enum {
    CHECKSUM_AT = 12,
    SIZE_AT = 16,
};

const tb_message_type *fuzz_payload_type(tb_bytes container) {
    static const struct {
        const char *name;
        const tb_message_type *type;
    } formats[] = {
        {"TUMBLE", &tb_type_Scene},      {"TUMCKP", &tb_type_Checkpoint},  {"TUMREC", &tb_type_Recording},
        {"TUMKEY", &tb_type_Checkpoint}, {"TUMJNL", &tb_type_JournalPage}, {"TUMMSH", &tb_type_Mesh},
    };
    for (size_t i = 0; container.size >= FUZZ_HEADER_SIZE && i < TB_COUNT(formats); i++) {
        if (memcmp(container.data + 1, formats[i].name, strlen(formats[i].name)) == 0) {
            return formats[i].type;
        }
    }
    return NULL;
}

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        crc = (crc >> 1) ^ (0xEDB88320U * ((crc ^ bytes[bit / 8] >> bit % 8) & 1));
    }
    return ~crc;
}

tb_bytes fuzz_reseal(tb_bytes container, tb_arena *arena) {
    if (container.size < FUZZ_HEADER_SIZE) {
        return container;
    }
    tb_bytes payload = {container.data + FUZZ_HEADER_SIZE, container.size - FUZZ_HEADER_SIZE};
    if (fuzz_payload_type(container) == &tb_type_Checkpoint &&
        fuzz_has_fine_grid(&tb_type_Checkpoint, payload, arena)) {
        return (tb_bytes){container.data, FUZZ_HEADER_SIZE};
    }
    tb_bytes copy = fuzz_join(container, (tb_bytes){0}, arena);
    uint64_t size = payload.size;
    uint32_t crc = checksum(payload.data, size);
    memcpy((uint8_t *)copy.data + CHECKSUM_AT, &crc, sizeof crc);
    memcpy((uint8_t *)copy.data + SIZE_AT, &size, sizeof size);
    return copy;
}

static void rekey(tb_msg_Recording *recording, const tb_msg_MeshPart *part) {
    uint8_t key[TB_MESH_KEY_SIZE];
    if (part->key.size != sizeof key) {
        return;
    }
    crypto_generichash(key, sizeof key, part->content.data, part->content.size, NULL, 0);
    for (size_t i = 0; i < recording->keyframes.count; i++) {
        tb_bytes keys = recording->keyframes.items[i].mesh_keys;
        uint8_t *use = keys.size ? memmem(keys.data, keys.size, part->key.data, sizeof key) : NULL;
        if (use) {
            memcpy(use, key, sizeof key);
        }
    }
    memcpy((uint8_t *)part->key.data, key, sizeof key);
}

tb_bytes fuzz_reseal_recording(tb_bytes container, tb_arena *arena) {
    tb_msg_Recording recording;
    container = fuzz_reseal(container, arena);
    if (fuzz_payload_type(container) != &tb_type_Recording ||
        !tb_decode(&tb_type_Recording, (tb_bytes){container.data + FUZZ_HEADER_SIZE, container.size - FUZZ_HEADER_SIZE},
                   arena, &recording, NULL)) {
        return container;
    }
    for (size_t i = 0; i < recording.keyframes.count; i++) {
        recording.keyframes.items[i].content = fuzz_reseal(recording.keyframes.items[i].content, arena);
    }
    for (size_t i = 0; i < recording.pages.count; i++) {
        recording.pages.items[i].content = fuzz_reseal(recording.pages.items[i].content, arena);
    }
    for (size_t i = 0; i < recording.mesh_parts.count; i++) {
        recording.mesh_parts.items[i].content = fuzz_reseal(recording.mesh_parts.items[i].content, arena);
        rekey(&recording, &recording.mesh_parts.items[i]);
    }
    REQUIRE(tb_seal_recording(&recording, arena, &container, NULL));
    return container;
}

static const char *base64url(tb_bytes bytes, tb_arena *arena) {
    size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    return sodium_bin2base64(TB_NEW(arena, char, size), size, bytes.data, bytes.size,
                             sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

const char *fuzz_sign(tb_bytes header_and_claims, tb_arena *arena) {
    tb_bytes header = fuzz_join(fuzz_cut(&header_and_claims, "}"), fuzz_text("}"), arena);
    const char *text = tb_arena_format(arena, "%s.%s", base64url(header, arena), base64url(header_and_claims, arena));
    crypto_auth_hmacsha256_state state;
    uint8_t code[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, (const uint8_t *)FUZZ_ADMIN_TOKEN, strlen(FUZZ_ADMIN_TOKEN));
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, strlen(text));
    crypto_auth_hmacsha256_final(&state, code);
    return tb_arena_format(arena, "%s.%s", text, base64url((tb_bytes){code, sizeof code}, arena));
}
