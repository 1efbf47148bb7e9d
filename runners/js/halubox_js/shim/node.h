// The parts of Node-API and libuv that launcher.c uses. Both keep their binary interface, and
// Node's headers are often not installed. Every function returns 0 on success.
#include <stddef.h>
#include <stdint.h>

typedef struct napi_env__ *napi_env;
typedef struct napi_value__ *napi_value;
typedef struct napi_ref__ *napi_ref;
typedef struct napi_handle_scope__ *napi_handle_scope;
typedef struct napi_callback_info__ *napi_callback_info;
typedef napi_value (*napi_callback)(napi_env, napi_callback_info);
typedef struct uv_loop_s uv_loop_t;
typedef struct uv_prepare_s uv_prepare_t;

enum { UV_RUN_DEFAULT = 0, UV_PREPARE = 9 };

int napi_close_handle_scope(napi_env, napi_handle_scope);
int napi_create_array(napi_env, napi_value *);
int napi_create_function(napi_env, const char *, size_t, napi_callback, void *, napi_value *);
int napi_create_int32(napi_env, int32_t, napi_value *);
int napi_create_reference(napi_env, napi_value, uint32_t, napi_ref *);
int napi_create_string_utf8(napi_env, const char *, size_t, napi_value *);
int napi_get_cb_info(napi_env, napi_callback_info, size_t *, napi_value *, napi_value *, void **);
int napi_get_global(napi_env, napi_value *);
int napi_get_reference_value(napi_env, napi_ref, napi_value *);
int napi_get_uv_event_loop(napi_env, uv_loop_t **);
int napi_get_value_int32(napi_env, napi_value, int32_t *);
int napi_get_value_int64(napi_env, napi_value, int64_t *);
int napi_make_callback(napi_env, void *, napi_value, napi_value, size_t, const napi_value *, napi_value *);
int napi_open_handle_scope(napi_env, napi_handle_scope *);
int napi_set_element(napi_env, napi_value, uint32_t, napi_value);
int napi_set_named_property(napi_env, napi_value, const char *, napi_value);

size_t uv_handle_size(int);
int uv_prepare_init(uv_loop_t *, uv_prepare_t *);
int uv_prepare_start(uv_prepare_t *, void (*)(uv_prepare_t *));
int uv_prepare_stop(uv_prepare_t *);
int uv_loop_alive(const uv_loop_t *);
int uv_loop_fork(uv_loop_t *);
int uv_run(uv_loop_t *, int);
