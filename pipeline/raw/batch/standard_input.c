#include "pipeline/raw/batch/standard_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/path.h"
#include "pipeline/raw/sources/decode_options.h"

enum { PIPE_BYTES = 1 << 20 };

/* A frame in a runner's hands. Its memory is used again for a later one. */
typedef struct input_frame {
    imf_listed_file file; /* comes first, so that it leads here */
    imf_buffer bytes;
    imform_array view;
    imf_text output;
    struct input_frame *next_idle;
} input_frame;

typedef struct {
    imf_batch *batch;
    imf_task task;
    int relay[2];       /* a pipe of our own if the input is a pipe; otherwise -1 */
    size_t frame_bytes; /* 0 if the input is read whole */
    uint8_t *whole;
    size_t whole_bytes;
    imf_input_survey survey;

    pthread_mutex_t reading; /* guards this group */
    imf_frame_range range;
    int64_t next; /* the number of the frame that comes next */
    size_t taken;

    pthread_mutex_t lock; /* guards the list */
    input_frame *idle;
    _Atomic bool ended, failed;
} input;

/* A pipe is locked while it is read, and its writer would wait for our copy. So its pages are first
 * moved to the relay, which takes no copy. Returns what read() would. */
static ssize_t read_some(const input *self, char *target, size_t size) {
    if (self->relay[0] < 0)
        return read(STDIN_FILENO, target, size);
    const ssize_t moved = splice(STDIN_FILENO, NULL, self->relay[1], NULL, size, 0);
    for (ssize_t done = 0, count; done < moved; done += count) {
        count = read(self->relay[0], target + done, (size_t)(moved - done));
        if (count <= 0)
            return -1;
    }
    return moved;
}

/* Reads until `size` bytes have come or the input ends. A request to stop is heard meanwhile. */
static imf_status read_bytes(input *self, void *target, size_t size, size_t *got,
                             imf_error *error) {
    enum { PATIENCE_MS = 100 };
    for (*got = 0; *got < size && !self->failed;) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PATIENCE_MS) <= 0) {
            IMF_TRY(imf_run_poll(self->task.run, error));
            continue;
        }
        const ssize_t count = read_some(self, (char *)target + *got, size - *got);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be read (%s); pipe a file into it",
                            strerror(errno));
        *got += (size_t)IMF_MAX(count, 0);
    }
    return IMF_OK;
}

static imf_status skip_bytes(input *self, uint64_t size, size_t *skipped, imf_error *error) {
    char bytes[64 << 10];
    *skipped = 0;
    for (size_t got = 1; *skipped < size && got > 0; *skipped += got)
        IMF_TRY(read_bytes(self, bytes, IMF_MIN(size - *skipped, sizeof bytes), &got, error));
    return IMF_OK;
}

static imform_array view_of(void *bytes, size_t size) {
    return (imform_array){.data = bytes, .type = IMFORM_UINT8, .rank = 1, .shape = {size}};
}

static imf_status read_whole(input *self, imf_error *error) {
    imf_run *run = self->task.run;
    for (size_t room = 1 << 20, got = 0;; room *= 2) {
        uint8_t *larger = realloc(self->whole, room);
        if (!larger)
            return IMF_FAIL_MEMORY(error);
        self->whole = larger;
        IMF_TRY(
            read_bytes(self, larger + self->whole_bytes, room - self->whole_bytes, &got, error));
        self->whole_bytes += got;
        if (self->whole_bytes < room)
            break;
        if (room >= run->memory)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is held whole, and is larger than --memory allows; raise that, or for "
                            "a stream of bare frames give --size and --packing");
    }
    if (self->whole_bytes == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is empty; pipe a file into it");
    const imform_array view = view_of(self->whole, self->whole_bytes);
    self->survey = imf_survey_input(run, &(imf_frame_source){"-", &view, IMF_FIRST_FRAME});
    self->next = self->range.first;
    return imf_frame_range_fit(run, "-", self->survey.frames, &self->range, error);
}

static imf_status begin(input *self, imf_error *error) {
    if (isatty(STDIN_FILENO))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is a terminal; pipe a file into it");
    if (fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES) > 0 && pipe2(self->relay, O_CLOEXEC) == 0)
        (void)fcntl(self->relay[1], F_SETPIPE_SZ, PIPE_BYTES); /* All of this only saves time. */
    const imf_dump_layout dump = imf_dump_layout_of(self->task.run->options);
    if (dump.width == 0 || dump.packing == IMF_PACKING_UNKNOWN)
        return read_whole(self, error);
    self->frame_bytes = imf_dump_frame_bytes(&dump);
    self->survey.frames = INT64_MAX;
    size_t skipped;
    IMF_TRY(skip_bytes(self, dump.offset, &skipped, error));
    for (; self->next < self->range.first; self->next++) {
        IMF_TRY(skip_bytes(self, self->frame_bytes, &skipped, error));
        if (skipped < self->frame_bytes)
            return imf_frame_range_fit(self->task.run, "-", self->next, &self->range, error);
    }
    return IMF_OK;
}

/* Leaves the view empty at the end of the input. A frame that is cut short fails when decoded. */
static imf_status read_frame(input *self, input_frame *frame, imf_error *error) {
    const double start_ms = imf_now_ms();
    size_t got;
    IMF_TRY(imf_buffer_fit(&frame->bytes, IMF_ON_HOST, self->frame_bytes, error));
    IMF_TRY(read_bytes(self, frame->bytes.data, self->frame_bytes, &got, error));
    frame->view = view_of(frame->bytes.data, got);
    imf_task_record_cpu(&self->task, (imf_work){"read", (double)got, "B"}, start_ms);
    if (got > 0 || self->failed)
        return IMF_OK;
    if (self->next == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is empty; pipe a file into it");
    return imf_frame_range_fit(self->task.run, "-", self->next, &self->range, error);
}

static imf_status name_picture(const input *self, input_frame *frame, imf_error *error) {
    const imf_batch *batch = self->batch;
    const char *pattern = imf_option_text(self->task.run->options, "name");
    const char *output = frame->file.output = self->task.report->output;
    if (batch->one_file && !batch->stream && self->taken > 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has several frames, but %s takes only the first; name a folder", output);
    if (!output || batch->one_file)
        return IMF_OK;
    const imf_name_facts facts = {"stdin", &self->survey.capture, self->taken + 1, self->next,
                                  self->range.chosen && self->survey.frames > 1};
    imf_text_free(&frame->output);
    imf_text_add(&frame->output, "%s%s", output, imf_separator_after(output));
    imf_name_template_fill(pattern ? pattern : "{name}", &facts, &frame->output);
    imf_text_add(&frame->output, ".%s", batch->output.sink->format.extension);
    frame->file.output = frame->output.data;
    return frame->output.failed ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

/* Without --frames, the stream should end after its first. */
static imf_status warn_of_rest(input *self, imf_error *error) {
    size_t more;
    IMF_TRY(skip_bytes(self, 1, &more, error));
    const imf_warnings warnings = imf_task_warnings(&self->task);
    if (more > 0)
        imf_warn(&warnings, "it goes on after the first frame; --frames all develops the others");
    return IMF_OK;
}

static imf_status fill(input *self, input_frame *frame, imf_error *error) {
    frame->view = view_of(self->whole, self->whole_bytes);
    if (self->frame_bytes > 0)
        IMF_TRY(read_frame(self, frame, error));
    if (frame->view.shape[0] == 0)
        return IMF_OK;
    if (self->frame_bytes > 0 && !self->range.chosen)
        IMF_TRY(warn_of_rest(self, error));
    const int64_t number = self->frame_bytes > 0 ? IMF_BARE_FRAME
                           : self->range.chosen  ? self->next
                                                 : IMF_FIRST_FRAME;
    frame->file = (imf_listed_file){self->task.report, .frame = number, .turn = self->taken,
                                    .bytes = &frame->view};
    return name_picture(self, frame, error);
}

static void fail(input *self, imf_status status, const imf_error *error) {
    imf_task_finish(&self->task, status, error);
    self->ended = self->failed = true;
    if (status == IMF_CANCELLED)
        imf_worklist_stop(&self->batch->worklist, status, error);
}

static void put_idle(input *self, input_frame *frame) {
    pthread_mutex_lock(&self->lock);
    frame->next_idle = self->idle;
    self->idle = frame;
    pthread_mutex_unlock(&self->lock);
}

static input_frame *take_idle(input *self) {
    pthread_mutex_lock(&self->lock);
    input_frame *frame = self->idle;
    self->idle = frame ? frame->next_idle : NULL;
    pthread_mutex_unlock(&self->lock);
    return frame;
}

/* NULL at the end of the input. The reading lock is held. */
static input_frame *next_frame(input *self) {
    if (self->ended || self->next >= self->range.end ||
        imf_worklist_is_stopped(&self->batch->worklist))
        return NULL;
    imf_error error;
    input_frame *frame = take_idle(self);
    frame = frame ? frame : calloc(1, sizeof *frame);
    const imf_status status = frame ? fill(self, frame, &error) : IMF_FAIL_MEMORY(&error);
    if (status == IMF_OK && frame->view.shape[0] > 0 && !self->failed) {
        self->next++, self->taken++;
        return frame;
    }
    if (status != IMF_OK)
        fail(self, status, &error);
    if (frame)
        put_idle(self, frame);
    self->ended = true;
    return NULL;
}

static imf_listed_file *take(void *owner) {
    input *self = owner;
    pthread_mutex_lock(&self->reading);
    input_frame *frame = next_frame(self);
    pthread_mutex_unlock(&self->reading);
    return frame ? &frame->file : NULL;
}

/* The first frame that fails ends the input, since those after it would most likely fail alike. */
static void retire(void *owner, const imf_listed_file *file, imf_status status,
                   const double *spent_ms) {
    (void)spent_ms;
    input *self = owner;
    if (status != IMF_OK)
        self->ended = self->failed = true;
    put_idle(self, (input_frame *)file);
}

void imf_batch_run_standard_input(imf_batch *batch) {
    imf_run *run = batch->worklist.run;
    input self = {batch,
                  {run, batch->worklist.files[0].report},
                  .relay = {-1, -1},
                  .reading = PTHREAD_MUTEX_INITIALIZER,
                  .range = batch->frames,
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    imf_error error;
    const imf_status status = begin(&self, &error);
    if (status != IMF_OK)
        fail(&self, status, &error);
    imf_worklist_expect(&batch->worklist, self.range.end - self.range.first);
    batch->dispatcher = &(imf_dispatcher){take, retire, &self};
    imf_batch_run(batch);
    batch->dispatcher = NULL;
    if (self.failed) /* A frame that ended later may have marked the entry as done. */
        self.task.report->status = IMF_FILE_FAILED;
    if (self.taken > 1)
        imf_run_note(run, "%zu frames from standard input; %.1f frames/s", self.taken,
                     (double)self.taken / (imf_now_ms() - run->start_ms) * 1e3);
    for (input_frame *frame = take_idle(&self); frame; frame = take_idle(&self)) {
        imf_buffer_free(&frame->bytes);
        imf_text_free(&frame->output);
        free(frame);
    }
    free(self.whole);
    for (int end = 0; end < 2 && self.relay[0] >= 0; end++)
        close(self.relay[end]);
}
