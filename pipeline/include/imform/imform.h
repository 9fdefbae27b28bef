/* imform: forms images from camera raw files and radar echoes.
 *
 * The library never prints or exits, and keeps no global state. Use one context a thread. Options
 * that nobody changes may be shared among threads. */
#ifndef IMFORM_IMFORM_H
#define IMFORM_IMFORM_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IMFORM_API __attribute__((visibility("default")))

IMFORM_API const char *imform_version(void);
/* The version of the LibRaw in use, which decides the cameras that are known. */
IMFORM_API const char *imform_libraw_version(void);

typedef enum {
    IMFORM_OK = 0,
    IMFORM_ERROR_INPUT = 1,  /* a file failed; in a batch the others were still processed */
    IMFORM_ERROR_USAGE = 2,  /* a wrong option or value, or an output that is already there */
    IMFORM_ERROR_DEVICE = 3, /* a device asked for is not usable */
    IMFORM_ERROR_MEMORY = 4,
    IMFORM_CANCELLED = 5
} imform_status;

/* ---- Arrays in the caller's memory ---- */

typedef enum {
    IMFORM_UINT8,
    IMFORM_INT8,
    IMFORM_UINT16,
    IMFORM_INT16,
    IMFORM_UINT32,
    IMFORM_INT32,
    IMFORM_UINT64,
    IMFORM_INT64,
    IMFORM_FLOAT16,
    IMFORM_FLOAT32,
    IMFORM_FLOAT64,
    IMFORM_COMPLEX64, /* two floats, the real part first */
    IMFORM_COMPLEX128
} imform_type;

typedef enum { IMFORM_ON_HOST, IMFORM_ON_GPU } imform_residence;

enum { IMFORM_MAX_RANK = 4 };

/* Numbers in the machine's byte order. Fields that are not needed must be zero. */
typedef struct {
    void *data;
    imform_type type;
    int rank;
    size_t shape[IMFORM_MAX_RANK];
    /* Bytes from one index to the next. All zero means packed, with the last index fastest. */
    ptrdiff_t strides[IMFORM_MAX_RANK];
    imform_residence residence;
    int gpu; /* CUDA's number for the GPU that holds it */
    /* The cudaStream_t whose queued work must end before the array is touched; NULL for the default
     * stream. The library's own work has ended when its call returns. */
    void *stream;
    void *reserved[2];
} imform_array;

/* Releases a result that the library allocated, and sets `data` to NULL. */
IMFORM_API void imform_array_free(imform_array *array);

/* ---- Options: they have the command line's names, without dashes, and its values, as text ---- */

typedef enum {
    IMFORM_JOB_RAW,
    IMFORM_JOB_SAR,
    IMFORM_JOB_COMPARE,
    IMFORM_JOB_INFO,
    IMFORM_JOB_SIMULATE_RAW,
    IMFORM_JOB_SIMULATE_SAR,
    IMFORM_JOB_BENCH
} imform_job;

/* An option as help and reference pages describe it. */
typedef struct {
    const char *name;
    const char *group;    /* the stage or topic that it belongs to */
    const char *value;    /* the value's form, such as "EV" or "png|tiff"; NULL for a flag */
    const char *fallback; /* the default; NULL if there is none or it follows from the data */
    const char *help;
} imform_option;

/* Describes a job's option number `index`. Returns false past the last. */
IMFORM_API bool imform_option_at(imform_job job, size_t index, imform_option *option);

/* Which of `count` words a mistyped one was probably meant to be; NULL if none is close. */
IMFORM_API const char *imform_nearest_word(const char *typed, const char *const *words,
                                           size_t count);

typedef struct imform_options imform_options;

/* Returns NULL if memory runs out. */
IMFORM_API imform_options *imform_options_create(imform_job job);
IMFORM_API void imform_options_destroy(imform_options *options);

/* A flag takes NULL, "true" or "false". An option that may be given several times gains a value. */
IMFORM_API imform_status imform_options_set(imform_options *options, const char *name,
                                            const char *value);
/* Gives an option that names a file a copy of this array instead. */
IMFORM_API imform_status imform_options_set_array(imform_options *options, const char *name,
                                                  const imform_array *array);
/* The value set, else the default, else NULL. A flag is "true" or "false". */
IMFORM_API const char *imform_options_get(const imform_options *options, const char *name);
/* Gives an option its default again. For "preset", so it does to all that came from presets. */
IMFORM_API imform_status imform_options_unset(imform_options *options, const char *name);
/* Copies from other options of the same job those that are not set yet. */
IMFORM_API imform_status imform_options_inherit(imform_options *options,
                                                const imform_options *from);
/* Takes from a JSON preset, or a built-in one, those options that are not set yet. With NULL it
 * takes from all that the option "preset" names, of which the later wins. */
IMFORM_API imform_status imform_options_load(imform_options *options, const char *path);
/* Writes the options that are set as a preset. With "overwrite" it replaces an earlier preset, but
 * never the one that "preset" names, nor any other file. */
IMFORM_API imform_status imform_options_save(imform_options *options, const char *path);
/* Why the last call on these options failed. */
IMFORM_API const char *imform_options_error(const imform_options *options);

/* ---- Contexts: one holds callbacks, a started GPU and the outcome of its last job ---- */

typedef struct imform_context imform_context;

/* Returns NULL if memory runs out. */
IMFORM_API imform_context *imform_context_create(void);
IMFORM_API void imform_context_destroy(imform_context *context);

typedef enum { IMFORM_MESSAGE_WARNING, IMFORM_MESSAGE_FAILURE } imform_message_kind;

/* Callbacks may come from any of a job's threads, but only one at a time. */
typedef void imform_message_fn(void *user, imform_message_kind kind, const char *text);
/* `fraction` runs from 0 to 1. Returning false cancels the job. */
typedef bool imform_progress_fn(void *user, double fraction);

/* Hears of each warning and each failed file as it happens. The text is safe for a terminal. */
IMFORM_API void imform_context_on_message(imform_context *context, imform_message_fn *callback,
                                          void *user);
/* Hears of what a job is about to do that the caller did not choose, such as the size of an
 * automatic grid. */
typedef void imform_notice_fn(void *user, const char *text);
IMFORM_API void imform_context_on_notice(imform_context *context, imform_notice_fn *callback,
                                         void *user);
IMFORM_API void imform_context_on_progress(imform_context *context, imform_progress_fn *callback,
                                           void *user);

/* Makes the job that is running end with IMFORM_CANCELLED; does nothing if there is none. Any
 * thread may call it, and so may a signal handler. */
IMFORM_API void imform_context_cancel(imform_context *context);

/* By default LibRaw runs in the caller's process. After this call it runs in worker processes, so
 * that a crash or a hang in it fails one file only. `program` is the path of the imform program of
 * this version, or of one whose main starts with imform_serve_if_worker, as in "/proc/self/exe";
 * NULL turns workers off. They start when a file needs one, and end with the context. */
IMFORM_API imform_status imform_context_use_workers(imform_context *context, const char *program);
/* Returns false at once unless this process was started as a worker. If it returns true, the work
 * is over and main should return. */
IMFORM_API bool imform_serve_if_worker(int argc, char *const *argv);

typedef enum {
    IMFORM_TEXT_ERROR,   /* why the last job failed */
    IMFORM_TEXT_RESULT,  /* its answer: a plan, a description, a comparison */
    IMFORM_TEXT_TIMINGS, /* its table of stages, devices and times */
    IMFORM_TEXT_REPORT   /* its JSON report */
} imform_text_kind;

/* Never NULL, and valid until the next call with this context. */
IMFORM_API const char *imform_context_text(imform_context *context, imform_text_kind kind);

/* ---- Jobs ---- */

typedef struct {
    const char *const *items;
    size_t count;
} imform_paths;

/* Develops raw files, and directories of them, into one file or a directory. */
IMFORM_API imform_status imform_raw(imform_context *context, const imform_options *options,
                                    imform_paths inputs, const char *output);

/* Forms one radar image from a collection, and writes it to every output. */
IMFORM_API imform_status imform_sar(imform_context *context, const imform_options *options,
                                    imform_paths inputs, imform_paths outputs);

/* Compares A with the reference B. `*within` tells whether they agree within the tolerance. */
IMFORM_API imform_status imform_compare(imform_context *context, const imform_options *options,
                                        const char *a, const char *b, bool *within);

/* Describes what files hold and how they would be read. */
IMFORM_API imform_status imform_info(imform_context *context, const imform_options *options,
                                     imform_paths inputs);

/* Describes the processors and GPUs. */
IMFORM_API imform_status imform_devices(imform_context *context);

/* Writes a scene with a known answer, for the job that `options` were created for. */
IMFORM_API imform_status imform_simulate(imform_context *context, const imform_options *options,
                                         const char *output);

/* Measures speed on generated data. With `inputs`, it times their job on each device instead, and
 * `options` may then be those of IMFORM_JOB_RAW or IMFORM_JOB_SAR. */
IMFORM_API imform_status imform_bench(imform_context *context, const imform_options *options,
                                      imform_paths inputs);

/* ---- Plans: frame after frame, from and to files or arrays ---- */

/* Keeps what one frame prepared and allocated for the next, as long as the options and the input's
 * layout stay the same. The results do not depend on what went before. */
typedef struct imform_plan imform_plan;

/* `options` are those of IMFORM_JOB_RAW or IMFORM_JOB_SAR, and may change between frames. They and
 * the context must outlive the plan. Returns NULL if either is NULL, or memory runs out. */
IMFORM_API imform_plan *imform_plan_create(imform_context *context, const imform_options *options);
IMFORM_API void imform_plan_destroy(imform_plan *plan);

/* Either files or an array: a mosaic [y, x], or samples [pulse, sample] or [y, x, sample]. For
 * the camera, an array [n] of uint8 holds the bytes of a whole file. */
typedef struct {
    imform_paths files;
    const imform_array *array;
} imform_input;

/* Decodes one camera file, with the options of IMFORM_JOB_INFO. `samples` gets the active area, as
 * [y, x] or [y, x, 3] of uint16 or float32, which imform_array_free releases. IMFORM_TEXT_RESULT is
 * then the file's entry of `imform info --json`. */
IMFORM_API imform_status imform_read_raw(imform_context *context, const imform_options *options,
                                         imform_input input, imform_array *samples);

/* Files, an array, or both. An array with data must have the result's type and shape. One without
 * gets them, and memory where its `residence` and `gpu` say, which imform_array_free releases. */
typedef struct {
    imform_paths files;
    imform_array *array;
} imform_output;

/* Develops one picture, or forms one complex radar image. The context has the outcome. */
IMFORM_API imform_status imform_plan_run(imform_plan *plan, imform_input input,
                                         imform_output output);

/* Sets `array->data` to packed memory that stays the caller's, and may set `array->stream`. Returns
 * false if there is none. It is called on the thread that runs the plan. */
typedef bool imform_allocate_fn(void *user, imform_array *array);
/* Takes the place of the library's allocation of results. */
IMFORM_API void imform_plan_on_allocate(imform_plan *plan, imform_allocate_fn *callback,
                                        void *user);

/* Point i lies at first + i * step, in metres. */
typedef struct {
    double first, step;
    size_t count;
} imform_axis;

/* Gives x, y and z of the last radar image. Returns false if there is none, or it lists voxels. */
IMFORM_API bool imform_plan_grid(const imform_plan *plan, imform_axis axes[3]);

#ifdef __cplusplus
}
#endif

#endif
