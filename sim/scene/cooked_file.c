#include "sim/scene/cooked_file.h"

#include <inttypes.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    VERSION_AT = 8,
    CHECKSUM_AT = 12,
    SIZE_AT = 16,
    HEADER_SIZE = 24,
};

// As in PNG, the first and last bytes show whether the file was mangled as text.
static const uint8_t magic[VERSION_AT] = {0x89, 'T', 'U', 'M', 'B', 'L', 'E', '\n'};

static uint32_t crc32_of(tb_bytes bytes) {
    uint32_t remainders[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        remainders[byte] = byte;
        for (int bit = 0; bit < 8; bit++) {
            remainders[byte] = (remainders[byte] >> 1) ^ (remainders[byte] & 1 ? 0xEDB88320U : 0);
        }
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc = remainders[(crc ^ bytes.data[i]) & 0xFF] ^ (crc >> 8);
    }
    return ~crc;
}

static uint64_t load_number(const uint8_t *from, int size) {
    uint64_t value = 0;
    for (int i = 0; i < size; i++) {
        value |= (uint64_t)from[i] << (8 * i);
    }
    return value;
}

static void store_number(uint8_t *to, int size, uint64_t value) {
    for (int i = 0; i < size; i++) {
        to[i] = (uint8_t)(value >> (8 * i));
    }
}

bool tb_is_cooked_file(tb_bytes content) {
    return content.size >= sizeof magic && memcmp(content.data, magic, sizeof magic) == 0;
}

bool tb_decode_cooked_file(tb_bytes content, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    if (!tb_is_cooked_file(content)) {
        return tb_fail(error, TB_INVALID, "it does not start as a cooked scene does");
    }
    if (content.size < HEADER_SIZE) {
        return tb_fail(error, TB_INVALID, "the cooked scene is cut short inside its header");
    }
    uint64_t version = load_number(content.data + VERSION_AT, 4);
    if (version != FORMAT_VERSION) {
        return tb_fail(error, TB_UNSUPPORTED,
                       "the cooked scene has format version %" PRIu64 ", and this build reads %d", version,
                       FORMAT_VERSION);
    }
    tb_bytes payload = {content.data + HEADER_SIZE, content.size - HEADER_SIZE};
    uint64_t stated_size = load_number(content.data + SIZE_AT, 8);
    if (stated_size != payload.size) {
        return tb_fail(error, TB_INVALID, "the cooked scene is %s: it has %zu bytes where its header says %" PRIu64,
                       stated_size > payload.size ? "cut short" : "too long", payload.size, stated_size);
    }
    if (load_number(content.data + CHECKSUM_AT, 4) != crc32_of(payload)) {
        return tb_fail(error, TB_INVALID, "the cooked scene is damaged: its checksum does not match");
    }
    return tb_decode(&tb_type_Scene, payload, arena, scene, error);
}

bool tb_encode_cooked_file(const tb_msg_Scene *scene, tb_arena *arena, tb_bytes *content, tb_error *error) {
    tb_arena scratch = {0};
    tb_bytes payload = {0};
    bool encoded = tb_encode(&tb_type_Scene, scene, &scratch, &payload, error);
    uint8_t *bytes = encoded ? TB_NEW_RAW(arena, uint8_t, HEADER_SIZE + payload.size) : NULL;
    if (bytes) {
        memcpy(bytes, magic, sizeof magic);
        store_number(bytes + VERSION_AT, 4, FORMAT_VERSION);
        store_number(bytes + CHECKSUM_AT, 4, crc32_of(payload));
        store_number(bytes + SIZE_AT, 8, payload.size);
        memcpy(bytes + HEADER_SIZE, payload.size ? payload.data : magic, payload.size);
        *content = (tb_bytes){bytes, HEADER_SIZE + payload.size};
    }
    tb_arena_free(&scratch);
    return encoded && (bytes || tb_fail_memory(error));
}
