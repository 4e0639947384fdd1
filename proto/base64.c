#include "proto/base64.h"

#include <string.h>

void tb_base64_write(tb_bytes bytes, char *text) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = bytes.size - at < 3 ? bytes.size - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) {
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            *text++ = (char)(i <= count ? alphabet[group >> (18 - 6 * i) & 0x3F] : '=');
        }
    }
}

// A digit's value in either alphabet, or -1.
static int digit_value(char digit) {
    if (digit >= 'A' && digit <= 'Z') {
        return digit - 'A';
    }
    if (digit >= 'a' && digit <= 'z') {
        return digit - 'a' + 26;
    }
    if (digit >= '0' && digit <= '9') {
        return digit - '0' + 52;
    }
    if (digit == '+' || digit == '-') {
        return 62;
    }
    return digit == '/' || digit == '_' ? 63 : -1;
}

bool tb_base64_read(const char *text, uint8_t *bytes, size_t *size) {
    uint32_t held = 0;
    int held_bits = 0;
    *size = 0;
    for (; digit_value(*text) >= 0; text++) {
        held = held << 6 | (uint32_t)digit_value(*text);
        held_bits += 6;
        if (held_bits >= 8) {
            held_bits -= 8;
            bytes[(*size)++] = (uint8_t)(held >> held_bits);
        }
    }
    size_t padding = strspn(text, "=");
    return text[padding] == '\0' && held_bits < 6 && (padding == 0 || padding == (size_t)held_bits / 2);
}
