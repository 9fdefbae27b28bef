#include <dirent.h>
#include <stdlib.h>

#include "io/file_writer.h"
#include "io/path.h"
#include "io/text_file.h"
#include "tests/support/testing.h"

static int count_entries(const char *directory) {
    DIR *listing = opendir(directory);
    REQUIRE(listing, "cannot list %s", directory);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

static void expect_contents(const char *path, const char *expected) {
    imf_error error;
    char *text;
    REQUIRE_OK(imf_text_file_read(path, 100, &text, &error));
    assert_string_equal(text, expected);
    free(text);
}

TEST(a_file_appears_only_when_it_is_whole) {
    imf_error error;
    imf_writer writer;
    const scratch_name path = scratch_path("whole/deep/a.txt");
    REQUIRE_OK(imf_writer_open(&writer, path.text, false, &error));
    REQUIRE_OK(imf_writer_append(&writer, "abc", 3, &error));
    assert_false(imf_path_exists(path.text));
    REQUIRE_OK(imf_writer_finish(&writer, IMF_OK, &error));
    expect_contents(path.text, "abc");

    REQUIRE_OK(imf_writer_open(&writer, path.text, true, &error));
    assert_int_equal(imf_writer_finish(&writer, IMF_CANCELLED, &error), IMF_CANCELLED);
    assert_int_equal(imf_write_file(path.text, false, "new", 3, &error), IMF_ERROR_INPUT);
    expect_contents(path.text, "abc");
    assert_int_equal(count_entries(scratch_path("whole/deep").text), 1);
}

TEST(a_sweep_removes_leftovers_but_not_live_files) {
    imf_error error;
    imf_writer live;
    REQUIRE_OK(
        imf_write_file(scratch_path("sweep/.imform-partial-1-0").text, false, "", 0, &error));
    REQUIRE_OK(imf_writer_open(&live, scratch_path("sweep/b.txt").text, false, &error));
    imf_writer_sweep_beside(scratch_path("sweep/any").text);
    assert_int_equal(count_entries(scratch_path("sweep").text), 1);
    REQUIRE_OK(imf_writer_finish(&live, IMF_OK, &error));
}

TEST(text_loses_its_byte_order_mark_and_becomes_utf8) {
    imf_error error;
    const scratch_name path = scratch_path("marked.txt");
    REQUIRE_OK(imf_write_file(path.text, true, "\xEF\xBB\xBFx", 4, &error));
    expect_contents(path.text, "x");
    REQUIRE_OK(imf_write_file(path.text, true, "\xFF\xFEx\0\xE9\0", 6, &error));
    expect_contents(path.text, "x\xC3\xA9");
}
