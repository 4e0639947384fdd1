#include "sim/scene/container.h"

#include <inttypes.h>
#include <string.h>

enum {
    VERSION_AT = 8,
    CHECKSUM_AT = 12,
    SIZE_AT = 16,
    HEADER_SIZE = 24,
};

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

bool tb_container_matches(const tb_container *format, tb_bytes content) {
    return content.size >= sizeof format->magic && memcmp(content.data, format->magic, sizeof format->magic) == 0;
}

bool tb_container_open(const tb_container *format, tb_bytes content, tb_arena *arena, void *message, tb_error *error) {
    const char *name = format->name;
    if (!tb_container_matches(format, content)) {
        return tb_fail(error, TB_INVALID, "it does not start as a %s does", name);
    }
    if (content.size < HEADER_SIZE) {
        return tb_fail(error, TB_INVALID, "the %s is cut short inside its header", name);
    }
    uint64_t version = load_number(content.data + VERSION_AT, 4);
    if (version != format->version) {
        return tb_fail(error, TB_UNSUPPORTED,
                       "the %s has format version %" PRIu64 ", and this build reads %" PRIu32 "%s", name, version,
                       format->version, version > format->version ? "; it needs a newer Tumble" : "");
    }
    tb_bytes payload = {content.data + HEADER_SIZE, content.size - HEADER_SIZE};
    uint64_t stated_size = load_number(content.data + SIZE_AT, 8);
    if (stated_size != payload.size) {
        return tb_fail(error, TB_INVALID, "the %s is %s: it has %zu bytes where its header says %" PRIu64, name,
                       stated_size > payload.size ? "cut short" : "too long", payload.size, stated_size);
    }
    if (load_number(content.data + CHECKSUM_AT, 4) != crc32_of(payload)) {
        return tb_fail(error, TB_INVALID, "the %s is damaged: its checksum does not match", name);
    }
    return tb_decode(format->type, payload, arena, message, error);
}

bool tb_container_seal(const tb_container *format, const void *message, tb_arena *arena, tb_bytes *content,
                       tb_error *error) {
    tb_arena scratch = {0};
    tb_bytes payload = {0};
    bool encoded = tb_encode(format->type, message, &scratch, &payload, error);
    uint8_t *bytes = encoded ? TB_NEW_RAW(arena, uint8_t, HEADER_SIZE + payload.size) : NULL;
    if (bytes) {
        memcpy(bytes, format->magic, sizeof format->magic);
        store_number(bytes + VERSION_AT, 4, format->version);
        store_number(bytes + CHECKSUM_AT, 4, crc32_of(payload));
        store_number(bytes + SIZE_AT, 8, payload.size);
        memcpy(bytes + HEADER_SIZE, payload.size ? payload.data : format->magic, payload.size);
        *content = (tb_bytes){bytes, HEADER_SIZE + payload.size};
    }
    tb_arena_free(&scratch);
    return encoded && (bytes || tb_fail_memory(error));
}
