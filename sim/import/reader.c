#include "sim/import/reader.h"

#include "sim/base/text.h"

#include <stdarg.h>
#include <stdio.h>

bool tb_reader_blame(const tb_reader *reader) {
    if (reader->error_line) {
        return tb_fail_at(reader->error, "%s:%zu", reader->name, reader->error_line);
    }
    return tb_fail_at(reader->error, "%s", reader->name);
}

void tb_reader_warn(const tb_reader *reader, const char *format, ...) {
    if (!reader->warnings.add) {
        return;
    }
    char message[sizeof reader->error->message];
    int length = snprintf(message, sizeof message, "%.200s: ", reader->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof message - (size_t)length, format, arguments);
    va_end(arguments);
    tb_make_printable(message);
    reader->warnings.add(reader->warnings.context, message);
}

bool tb_reader_text(tb_reader *reader, tb_bytes *text) {
    if (!tb_text_to_utf8(reader->content, reader->scratch, text, reader->error)) {
        return false;
    }
    // Some exporters pad a file with NULs. One in the middle would silently end the text early.
    while (text->size > 0 && text->data[text->size - 1] == '\0') {
        text->size--;
    }
    size_t length = strlen((const char *)text->data);
    return length == text->size ||
           tb_refuse_line(reader, tb_line_at(*text, length), "there is a NUL byte, so this is not a text file");
}

size_t tb_line_at(tb_bytes text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset && i < text.size; i++) {
        bool lone_return = text.data[i] == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n');
        line += text.data[i] == '\n' || lone_return;
    }
    return line;
}
