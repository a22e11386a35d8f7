/* The C API of kernkeep, for C99 and later. docs/embedding.md is its guide.
 *
 * Errors: a call that can fail returns a status. If its last argument is not NULL, that is set to
 * NULL on success and otherwise to an error, which the caller frees. No exception gets out.
 *
 * Structs: set `size` to the struct's sizeof, and zero the rest, as an initialiser does. Zero is
 * always the default. A struct of another size, as from another release's header, is refused.
 *
 * Ownership: nothing that is passed in is used after the call returns, but for callbacks and their
 * contexts. Handles may be freed in any order, and freeing NULL does nothing.
 *
 * Threads may share any handle. A NULL runtime is the default one, made from the environment. */
#pragma once

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#include "kernkeep/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/** Later releases may add codes. */
typedef int kk_status;
enum {
  KK_OK = 0,
  KK_INVALID_ARGUMENT = 1, /**< A value that the caller passed, or a setting, is wrong. */
  KK_INVALID_AXIS = 2,     /**< An axis is out of range. */
  KK_UNSUPPORTED_TYPE = 3, /**< The element type is unknown, or the operation does not take it. */
  KK_COMPILE_FAILED = 4,   /**< The compiler rejected the kernel, or could not be run. */
  KK_NOT_CACHED = 5,       /**< The kernel is in no cache, and compiling is switched off. */
  KK_LOAD_FAILED = 6,      /**< The system loader refused the kernel. */
  KK_IO = 7,               /**< A file that the caller named could not be read or written. */
  KK_INTERRUPTED = 8,      /**< `kk_settings.interrupted` ended a wait. */
  KK_INTERNAL = 9,         /**< A bug in kernkeep. */
  KK_OUT_OF_MEMORY = 100,
  KK_PRODUCER_FAILED = 101 /**< The caller's `kk_producer` gave up. */
};

typedef struct kk_error kk_error;

/** A summary, then each cause on a line of its own. It lives as long as the error; "" for NULL. */
KERNKEEP_API const char* kk_error_message(const kk_error* error);
KERNKEEP_API kk_status kk_error_status(const kk_error* error);
KERNKEEP_API void kk_error_free(kk_error* error);

/* ---- Runtimes ---- */

/** Settings and the table of loaded kernels. */
typedef struct kk_runtime kk_runtime;

/** A field that is not zero overrides the KERNKEEP_ variable of the same name. */
typedef struct kk_settings {
  size_t size;
  const char* cache_dir;   /**< "" for none. */
  const char* const* path; /**< Read-only bundles and caches, searched first. */
  size_t path_count;
  const char* target; /**< Such as "x86-64-v2". */
  const char* log;
  const char* worker;
  const char* remote; /**< "" for none. */
  const char* signing_key;
  const char* trusted_keys;
  uint64_t max_size; /**< For this and the following numbers, UINT64_MAX is no bound. */
  uint64_t max_files;
  uint64_t max_compile_seconds;
  uint64_t max_compile_memory;
  uint64_t remote_timeout_seconds;
  /** Polled by a thread that waits for a compile. Not zero ends its call with KK_INTERRUPTED. */
  int (*interrupted)(void* context);
  void* interrupted_context;
  int threads;
  int shared;
  int no_compile;
  int debug;
  int ignore_environment; /**< Read no variable. There is then no cache but `cache_dir`. */
} kk_settings;

/** What a runtime has done so far. */
typedef struct kk_statistics {
  size_t size;
  uint64_t compiles; /**< Kernels that it compiled. */
  uint64_t hits;     /**< Kernels that it loaded without compiling. */
  uint64_t waits;    /**< Times that it waited for another process's compile. */
  uint64_t faults;   /**< Cache faults that it worked around. */
  double compile_seconds;
  double load_seconds;
} kk_statistics;

/** Touches no file and starts nothing. `settings` may be NULL. */
KERNKEEP_API kk_status kk_runtime_create(const kk_settings* settings, kk_runtime** runtime,
                                         kk_error** error);
KERNKEEP_API void kk_runtime_free(kk_runtime* runtime);
/** Fills in `statistics`, whose `size` the caller has set. */
KERNKEEP_API kk_status kk_runtime_statistics(const kk_runtime* runtime, kk_statistics* statistics,
                                             kk_error** error);
/** Has the runtime search this file of `kernkeep precompile` too. It fails if the file is missing,
 * or is not a bundle that this release can read. */
KERNKEEP_API kk_status kk_runtime_add_bundle(const kk_runtime* runtime, const char* path,
                                             kk_error** error);
/** Has every runtime search a bundle in memory, as `kernkeep_add_kernels` arranges. The bytes are
 * not read yet, and must stay until the process ends. `name` is for messages. */
KERNKEEP_API kk_status kk_link_bundle(const char* name, const void* bytes, size_t size,
                                      kk_error** error);

/* ---- Your own kernels ---- */

enum { KK_LANGUAGE_C = 0, KK_LANGUAGE_CXX = 1 };

typedef struct kk_named_text {
  const char* name;
  const char* text;
} kk_named_text;

/** All that the compiler sees of a kernel. Equal recipes share one compile. */
typedef struct kk_recipe {
  size_t size;
  const char* name; /**< Labels the kernel in file names, logs and errors. */
  int language;
  const char* source;
  const char* const* entries; /**< The unmangled functions that the caller wants. */
  size_t entry_count;
  const kk_named_text* headers; /**< Texts that the source may include. */
  size_t header_count;
  const kk_named_text* defines;
  size_t define_count;
  const char* const* options; /**< Compiler options. */
  size_t option_count;
  const char* const* include_dirs; /**< The included files are read at each call. */
  size_t include_dir_count;
  const char* const*
      libraries; /**< Such as "blas", "libblas.so.3" or a path; found at load time. */
  size_t library_count;
  const char* const* imports; /**< The symbols that it takes from those, or from the host. */
  size_t import_count;
} kk_recipe;

/** Cast it to the entry's own type. */
typedef void (*kk_function)(void);

/** Finds or compiles a kernel, and sets `functions[i]` to its entry `recipe->entries[i]`. Code is
 * never unloaded, so they outlive the runtime. */
KERNKEEP_API kk_status kk_compile(const kk_runtime* runtime, const kk_recipe* recipe,
                                  kk_function* functions, kk_error** error);

/* ---- The store, for a project that has its own compiler ---- */

typedef struct kk_bytes kk_bytes;

KERNKEEP_API const void* kk_bytes_data(const kk_bytes* bytes);
KERNKEEP_API size_t kk_bytes_size(const kk_bytes* bytes);
/** For a producer. If it fails, so does the call that runs the producer. */
KERNKEEP_API kk_status kk_bytes_append(kk_bytes* bytes, const void* data, size_t size);
KERNKEEP_API void kk_bytes_free(kk_bytes* bytes);

/** Appends an entry's content to `bytes`, which it does not own, and returns 0. Any other value is
 * a failure, and nothing is stored. It must return: no `longjmp`. */
typedef int (*kk_producer)(void* context, kk_bytes* bytes);

/** The bytes stored in the runtime's cache under `name_space` and `identity`, or else those that
 * `produce` makes on the calling thread: once among all who share the directory. `identity` must
 * hold everything that shapes them. A fault of the cache is never an error. */
KERNKEEP_API kk_status kk_get_or_create(const kk_runtime* runtime, const char* name_space,
                                        const void* identity, size_t identity_size,
                                        kk_producer produce, void* context, kk_bytes** bytes,
                                        kk_error** error);

/** Sets `*bytes` to the stored bytes, or to NULL if there are none. Never waits. */
KERNKEEP_API kk_status kk_find(const kk_runtime* runtime, const char* name_space,
                               const void* identity, size_t identity_size, kk_bytes** bytes,
                               kk_error** error);

/** The turn to make one entry, for which others wait. For one thread at a time. */
typedef struct kk_claim kk_claim;

/** `kk_get_or_create` in two calls. Sets either `*bytes` or `*claim`, and the other to NULL. */
KERNKEEP_API kk_status kk_get_or_claim(const kk_runtime* runtime, const char* name_space,
                                       const void* identity, size_t identity_size, kk_bytes** bytes,
                                       kk_claim** claim, kk_error** error);
/** Stores the entry, at most once for a claim. Unless `first` is NULL, `*first` is set to NULL or,
 * if another was first after all, to that one's bytes, which everyone else gets. */
KERNKEEP_API kk_status kk_claim_put(kk_claim* claim, const void* data, size_t size,
                                    kk_bytes** first, kk_error** error);
/** Passes the turn on, if nothing was put. So does the death of the process. */
KERNKEEP_API void kk_claim_free(kk_claim* claim);

/** Loads a shared object from any compiler, once in a process for equal bytes, and sets
 * `functions[i]` to its symbol `entries[i]`. It is never unloaded. */
KERNKEEP_API kk_status kk_load(const void* object, size_t size, const char* const* entries,
                               size_t entry_count, kk_function* functions, kk_error** error);

/* ---- Views ---- */

typedef int kk_dtype;
enum {
  KK_BOOL = 1,
  KK_INT8 = 2,
  KK_INT16 = 3,
  KK_INT32 = 4,
  KK_INT64 = 5,
  KK_UINT8 = 6,
  KK_UINT16 = 7,
  KK_UINT32 = 8,
  KK_UINT64 = 9,
  KK_FLOAT16 = 10,
  KK_FLOAT32 = 11,
  KK_FLOAT64 = 12
};
enum { KK_MAX_RANK = 64 };

/** An N-d array in the caller's memory. */
typedef struct kk_view {
  size_t size;
  const void* data; /**< The element at (0, 0, ...). It is written to if the view is an output. */
  kk_dtype dtype;
  int rank;
  const int64_t* shape;
  const int64_t* strides; /**< In bytes, of any sign and alignment. NULL for C order. */
  kk_dtype cast;          /**< Read the values as this type. Not for outputs. */
  int byte_swapped;       /**< The bytes are not in the machine's order. Not for outputs. */
} kk_view;

/** Pointers to views that last to the end of the block, for C only: `KK_VIEW(p, KK_INT32, 2, 3)` is
 * an array of that shape in C order, and `KK_SCALAR(&x, KK_INT32)` is one value. */
#define KK_VIEW(pointer, type, ...)                                              \
  (&(kk_view){.size = sizeof(kk_view),                                           \
              .data = (pointer),                                                 \
              .dtype = (type),                                                   \
              .rank = (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
              .shape = (int64_t[]){__VA_ARGS__}})
#define KK_SCALAR(pointer, type) \
  (&(kk_view){.size = sizeof(kk_view), .data = (pointer), .dtype = (type)})

/* ---- Groups ---- */

/** Lists of indices along one axis, checked and copied once. They are made from 1-d views of any
 * integer type, in which offsets, indices, starts and labels count from `origin`: 0, or 1. */
typedef struct kk_groups kk_groups;

/** Group g is `indices[offsets[g]:offsets[g + 1]]`, or with NULL `indices` that range itself. */
KERNKEEP_API kk_status kk_groups_from_offsets(const kk_view* offsets, const kk_view* indices,
                                              int origin, kk_groups** groups, kk_error** error);
/** Group g is `indices[starts[g]:starts[g] + counts[g]]`. */
KERNKEEP_API kk_status kk_groups_from_starts(const kk_view* indices, const kk_view* starts,
                                             const kk_view* counts, int origin, kk_groups** groups,
                                             kk_error** error);
/** Index i is in group `labels[i]`, or in none if that is below `origin`. There are `count` groups;
 * if that is negative, as many as the largest label needs. Labels may have several axes. */
KERNKEEP_API kk_status kk_groups_from_labels(const kk_view* labels, int64_t count, int origin,
                                             kk_groups** groups, kk_error** error);
/** The same lists with a weight of any type for each of their `indices`. */
KERNKEEP_API kk_status kk_groups_weighted(const kk_groups* lists, const kk_view* weights,
                                          kk_groups** groups, kk_error** error);
/** The number of groups. */
KERNKEEP_API int64_t kk_groups_size(const kk_groups* groups);
KERNKEEP_API void kk_groups_free(kk_groups* groups);

/* ---- Reductions: docs/reductions.md gives the meaning of each field ---- */

typedef struct kk_named_view {
  const char* name;
  const kk_view* view;
} kk_named_view;

/** What to reduce: either `values`, or an `expression` such as "x * y" over `operands`. */
typedef struct kk_input {
  size_t size;
  const kk_view* values;
  const kk_view* mask;
  const kk_view* weights;
  const char* expression;
  const kk_named_view* operands;
  size_t operand_count;
} kk_input;

/** A reducer under a name of your choice: either your own `source`, in C++, or a built-in
 * `operation`. Each option that it sets takes the place of that in `kk_options`. */
typedef struct kk_reducer {
  size_t size;
  const char* name;
  const char* source;
  kk_dtype result; /**< By default float64. */
  int parameters;  /**< How many run-time parameters the source reads. */
  int gathered;    /**< The source defines `reduce`, not `init`, `step`, `merge` and `finish`. */
  int skip_nan;
  const char* operation; /**< Such as "quantile", in place of `source` and the four fields above. */
  const double* q;
  size_t q_count;
  const double* ddof;
  const int64_t* min_count;
  const kk_view* fill;
  const double* parameter_values; /**< As many as `parameters`. */
  const kk_view* initial;         /**< NumPy's `initial`, given like `fill`. */
  kk_dtype dtype;                 /**< NumPy's `dtype`. */
  const char* method;             /**< Of a quantile, such as "hazen". */
} kk_reducer;

/** Calls `task(work, i)` once for each i below `count`, on any threads, and waits for them all. */
typedef void (*kk_scheduler)(void* context, size_t count, void (*task)(void* work, size_t i),
                             void* work);

typedef struct kk_options {
  size_t size;
  const int64_t* axes; /**< NULL for all, or with groups the last. */
  size_t axis_count;
  const kk_groups* groups;
  double ddof;
  const double* q; /**< One value; or with a `q_count` a list, which adds a first axis. */
  size_t q_count;
  int64_t min_count;
  const kk_view* fill;               /**< One float64, int64 or uint64. */
  const kk_reducer* const* reducers; /**< More names for `operations`. */
  size_t reducer_count;
  const double* parameters;
  size_t parameter_count;
  kk_scheduler scheduler; /**< The host's own threads, in place of oneTBB's. */
  void* scheduler_context;
  int threads;
  int keepdims;
  int origin; /**< What argmin and argmax count from. */
  /** A result for each window of so many values along one axis, by default the last. NULL for none;
   * INT64_MAX for all values so far. */
  const int64_t* window;
  int center; /**< Each window lies around its index, and does not end at it. */
} kk_options;

/** One operation, such as "mean", in one call. `output` must have the result's type and shape, and
 * may overlap the input. `options` may be NULL. */
KERNKEEP_API kk_status kk_reduce(const kk_runtime* runtime, const char* operation,
                                 const kk_input* input, const kk_options* options,
                                 const kk_view* output, kk_error** error);

/** Operations with their options, to be run many times. */
typedef struct kk_reduction kk_reduction;

/** `operations` is one name or several, such as "mean,std". `options` may be NULL. */
KERNKEEP_API kk_status kk_reduction_create(const kk_runtime* runtime, const char* operations,
                                           const kk_options* options, kk_reduction** reduction,
                                           kk_error** error);
/** Loads or compiles now the kernels for inputs like this one, whose elements are not read; with
 * `every_layout`, for any shape and strides. */
KERNKEEP_API kk_status kk_reduction_prepare(const kk_reduction* reduction, const kk_input* like,
                                            int every_layout, kk_error** error);
/** The type and shape of the result of operation number `index`. */
KERNKEEP_API kk_status kk_reduction_result_type(const kk_reduction* reduction, const kk_input* like,
                                                size_t index, kk_dtype* dtype, int* rank,
                                                int64_t shape[KK_MAX_RANK], kk_error** error);
/** Writes one output for each operation. After a failure they hold unspecified values. */
KERNKEEP_API kk_status kk_reduction_run(const kk_reduction* reduction, const kk_input* input,
                                        const kk_view* const* outputs, size_t output_count,
                                        kk_error** error);
KERNKEEP_API void kk_reduction_free(kk_reduction* reduction);

/* ---- Arrays in pieces, for those who do their own communication. See also kernkeep/mpi.h. ---- */

/** Where a piece lies in the whole array. */
typedef struct kk_placement {
  size_t size;
  size_t rank;            /**< That of the piece. */
  const int64_t* offsets; /**< Of its first element, from 0. Any numbers if it is empty. */
  const int64_t* shape;   /**< Of the whole. */
} kk_placement;

/** Reduces one piece to states, which are plain bytes, the same on every Target. They say what
 * they are states of, and others are refused below. It takes mergeable operations. argmin, argmax,
 * first and last need a `placement`; for others it may be NULL. */
KERNKEEP_API kk_status kk_reduction_partial(const kk_reduction* reduction, const kk_input* piece,
                                            const kk_placement* placement, kk_bytes** states,
                                            kk_error** error);
/** Merges `later` into `states`, which have `size` bytes each. `like` is any of the pieces; its
 * elements are not read. All the pieces must have results of one shape. */
KERNKEEP_API kk_status kk_reduction_merge(const kk_reduction* reduction, const kk_input* like,
                                          void* states, const void* later, size_t size,
                                          kk_error** error);
/** Writes the results that `states` stand for, as `kk_reduction_run` would. */
KERNKEEP_API kk_status kk_reduction_finish(const kk_reduction* reduction, const kk_input* like,
                                           const void* states, size_t size,
                                           const kk_view* const* outputs, size_t output_count,
                                           kk_error** error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */
