#include "io/npy.h"
#include "tests/support/testing.h"

typedef struct {
    uint8_t bytes[1024];
    imf_file file;
} npy_in_memory;

static void make_npy(npy_in_memory *npy, const char *header, const void *data, size_t size) {
    const size_t length =
        (size_t)snprintf((char *)npy->bytes, sizeof npy->bytes, "\x93NUMPY\1%c%c%c%s", 0,
                         (int)strlen(header), 0, header);
    memcpy(npy->bytes + length, data, size);
    npy->file = imf_file_over(npy->bytes, length + size);
}

TEST(npy_reads_back_what_it_wrote) {
    const imf_complex written[6] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}};
    imf_array array = {IMF_NUMBER_F32, .is_complex = true, .rank = 2, .shape = {2, 3}};
    const scratch_name name = scratch_path("written.npy");
    imf_error error;
    imf_file file;
    REQUIRE_OK(imf_npy_write(name.text, false, &array, written, &error));
    REQUIRE_OK(imf_file_open(&file, name.text, &error));
    REQUIRE_OK(imf_npy_read_header(&file, &array, &error));
    assert_string_equal(imf_array_describe(&array).text, "complex64 [2, 3]");
    double read[4];
    REQUIRE_OK(imf_array_read_doubles(&file, &array, 4, 2, read, &error));
    REQUIRE(read[0] == 9 && read[3] == 12, "read %g and %g", read[0], read[3]);
    assert_int_equal(imf_array_read_doubles(&file, &array, 5, 2, read, &error), IMF_ERROR_INPUT);
    imf_file_close(&file);
}

TEST(npy_gives_any_piece_of_a_fortran_array_in_row_order) {
    enum { A = 2, B = 3, C = 19, COUNT = A * B * C };
    uint8_t data[2 * COUNT];
    for (int i = 0; i < COUNT; i++) {
        const int place = i / (B * C) + A * (i / C % B + B * (i % C));
        data[2 * place] = 0xFF; /* i - 256, big-endian */
        data[2 * place + 1] = (uint8_t)i;
    }
    npy_in_memory npy;
    make_npy(&npy, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 19)}", data,
             sizeof data);
    imf_array array;
    imf_error error;
    REQUIRE_OK(imf_npy_read_header(&npy.file, &array, &error));
    for (size_t first = 0; first < COUNT; first += 5) {
        imf_complex read[COUNT];
        const size_t count = IMF_MIN(COUNT - first, 47);
        REQUIRE_OK(imf_array_read_complex(&npy.file, &array, first, count, read, &error));
        for (size_t i = 0; i < count; i++)
            REQUIRE(read[i].re == (float)(first + i) - 256 && read[i].im == 0, "at %zu", first + i);
    }
}

TEST(npy_refuses_what_it_cannot_read) {
    static const char *const cases[][2] = {
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (3,)}", "ends before"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}", "ends"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "objects"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", "damaged"},
        {"{'descr': '<f4', 'shape': (1,)}", "damaged"},
    };
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        npy_in_memory npy;
        make_npy(&npy, cases[i][0], "12345678", 8);
        imf_array array;
        imf_error error;
        assert_int_equal(imf_npy_read_header(&npy.file, &array, &error), IMF_ERROR_INPUT);
        REQUIRE(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}
