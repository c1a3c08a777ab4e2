#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i += 3) {
        size_t count = MIN(bytes.size - i, (size_t)3);
        char group[4] = {'=', '=', '=', '='};
        uint32_t bits = 0;

        for (size_t j = 0; j < count; j++)
            bits |= (uint32_t)(uint8_t)bytes.data[i + j] << (16 - 8 * j);
        for (size_t j = 0; j <= count; j++)
            group[j] = digits[bits >> (18 - 6 * j) & 0x3f];
        buffer_append(out, group, sizeof group);
    }
}

bool base64_decode(struct buffer *out, struct span text)
{
    uint32_t bits = 0;
    unsigned bit_count = 0;

    if (!text.data || text.size % 4)
        return false;
    for (int i = 0; i < 2; i++)
        text.size -= text.size && text.data[text.size - 1] == '=';
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);

        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            buffer_append_char(out, (char)(bits >> bit_count));
        }
    }
    return true;
}
