#include "pipeline/core/text.h"
#include "pipeline/core/words.h"
#include "tests/support/testing.h"

TEST(outside_text_cannot_steer_a_terminal) {
    imf_text text = {0};
    imf_text_add_printable(&text, "caf\xC3\xA9 \x1b[2J \xFF \xC2\x9B \xE2\x82");
    assert_string_equal(text.data, "caf\xC3\xA9 \\x1b[2J \\xff \\xc2\\x9b \\xe2\\x82");
    imf_text_free(&text);
    imf_text_add_utf8(&text, "a\tb \xED\xA0\x80");
    assert_string_equal(text.data, "a\tb \\xed\\xa0\\x80");
    imf_text_free(&text);
}

TEST(lists_of_numbers_parse_whole_or_not_at_all) {
    double numbers[3];
    assert_int_equal(imf_parse_numbers("-50:5e1:0.25", ':', numbers, 3), 3);
    assert_true(numbers[0] == -50 && numbers[1] == 50 && numbers[2] == 0.25);
    const char *const wrong[] = {"", "1:", ":1", "1:2:3:4", "1:x", "nan", "1e999", "1,5"};
    for (size_t i = 0; i < IMF_COUNT(wrong); i++)
        assert_int_equal(imf_parse_numbers(wrong[i], ':', numbers, 3), 0);
}

TEST(sizes_count_in_powers_of_1024) {
    double bytes;
    assert_true(imf_parse_size("512M", &bytes) && bytes == 536870912);
    assert_true(imf_parse_size("1.5gib", &bytes) && bytes == 1610612736);
    assert_true(imf_parse_size("100", &bytes) && bytes == 100);
    assert_false(imf_parse_size("12Q", &bytes));
    assert_false(imf_parse_size("-1K", &bytes));
}
