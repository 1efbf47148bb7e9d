// The native half of a warm Node: it speaks the protocol in halubox/jail/cell/launcher.py.
// See warm.cjs for the other half.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node.h"

enum { CONTROL = 5, MOST_ATTACHED = 8, MOST_IDS = 64, IN_DOUBT = 125 };
// Node starts one of its threads with every signal blocked, but the C library never blocks this one.
enum { UNBLOCKABLE_SIGNAL = 33 };

static char message[65536];
static int attached[MOST_ATTACHED], attached_count;
static int node_descriptors[MOST_IDS], node_descriptor_count;
static int64_t safe_kib;
static napi_env environment;
static napi_ref on_idle;
static uv_loop_t *loop;

static void fail(const char *what) {
  perror(what);
  _exit(1);
}

// The numbered entries of a folder in /proc.
static int list_ids(const char *path, int *ids) {
  DIR *folder = opendir(path);
  if (!folder) fail(path);
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder));) {
    if (count == MOST_IDS) fail(path);
    if (entry->d_name[0] != '.') ids[count++] = atoi(entry->d_name);
  }
  closedir(folder);
  return count;
}

static int is_asleep(int thread) {
  char path[64], state = 0;
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  int fields = fscanf(file, "%*d (%*[^)]) %c", &state);
  fclose(file);
  return fields == 1 && state == 'S';
}

static void end_this_thread(int signal) { syscall(SYS_exit, signal); }

// A fork would lose Node's threads anyway, and here they would count against every program's processes.
// They end only once all are asleep, so that none holds a lock.
static void end_other_threads(void) {
  int threads[MOST_IDS], count, self = getpid();
  for (int quiet = 0; quiet < 2; usleep(500)) {
    count = list_ids("/proc/self/task", threads);
    quiet++;
    for (int i = 0; i < count; i++) {
      if (threads[i] != self && !is_asleep(threads[i])) quiet = 0;
    }
  }
  // sigaction refuses that signal, so it fills in the kernel's structure for another.
  struct sigaction action = {.sa_handler = end_this_thread}, usual;
  long ending[8], previous[8];
  if (sigaction(SIGUSR2, &action, &usual) || syscall(SYS_rt_sigaction, SIGUSR2, NULL, ending, 8) ||
      sigaction(SIGUSR2, &usual, NULL) || syscall(SYS_rt_sigaction, UNBLOCKABLE_SIGNAL, ending, previous, 8))
    fail("sigaction");
  for (int i = 0; i < count; i++) {
    if (threads[i] != self) syscall(SYS_tgkill, self, threads[i], UNBLOCKABLE_SIGNAL);
  }
  for (int tries = 0; list_ids("/proc/self/task", threads) > 1; tries++) {
    if (tries == 10000) fail("a thread of Node's would not end");
    usleep(200);
  }
  syscall(SYS_rt_sigaction, UNBLOCKABLE_SIGNAL, previous, NULL, 8);
}

// V8 keeps its heap out of forks. Memory that is shared would carry data from one program to the next.
static void let_memory_be_forked(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps) fail("/proc/self/maps");
  unsigned long start, end;
  char access[5];
  while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, access) == 3) {
    if (access[1] == 'w' && access[3] == 's') fail("Node holds shared memory");
    madvise((void *)start, end - start, MADV_DOFORK);  // The kernel's own pages refuse, and need nothing.
  }
  fclose(maps);
}

// Node's pipes, event counters and polls would link each program to the next. Their numbers stay
// taken, since Node may still write to them. In a fork, those that libuv has renewed are kept.
static void blank_node_descriptors(int in_fork) {
  int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (null < 0) fail("/dev/null");
  int keep = 0;
  for (int i = 0; i < node_descriptor_count; i++) {
    struct stat about;
    int descriptor = node_descriptors[i];
    keep |= descriptor == null;
    if (descriptor == null || fstat(descriptor, &about) || (in_fork && !S_ISCHR(about.st_mode))) continue;
    if (dup3(null, descriptor, O_CLOEXEC) < 0) fail("dup3");
  }
  if (!keep) close(null);
}

static void become_launcher(void) {
  end_other_threads();
  let_memory_be_forked();
  int open_now[MOST_IDS], count = list_ids("/proc/self/fd", open_now);
  for (int i = 0; i < count; i++) {
    if (open_now[i] > CONTROL && fcntl(open_now[i], F_GETFD) >= 0) node_descriptors[node_descriptor_count++] = open_now[i];
  }
  blank_node_descriptors(0);
  if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)) fail("prctl");
  dprintf(CONTROL, "ready");
}

static size_t receive(void) {
  union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof attached)];
  } rights;
  struct iovec text = {message, sizeof message - 1};
  struct msghdr request = {.msg_iov = &text, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
  ssize_t length = TEMP_FAILURE_RETRY(recvmsg(CONTROL, &request, MSG_CMSG_CLOEXEC));
  if (length <= 0) _exit(length < 0);
  if (!request.msg_controllen) fail("a request without descriptors");
  attached_count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
  memcpy(attached, CMSG_DATA(&rights.header), attached_count * sizeof(int));
  return length;
}

static void reap(pid_t program) {
  long ending = 0, cpu = 0, peak = 0, faults = 0;
  for (int options = __WALL, status;;) {
    struct rusage used;
    pid_t pid = TEMP_FAILURE_RETRY(wait4(-1, &status, options, &used));
    if (pid < 0 && errno != ECHILD) fail("wait4");
    if (pid < 0) break;
    if (pid == 0) {
      dprintf(CONTROL, "orphans");
      options = __WALL;
      continue;
    }
    cpu += (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    faults += used.ru_minflt;
    if (used.ru_maxrss > peak) peak = used.ru_maxrss;
    if (pid == program) ending = status, program = 0, options = __WALL | WNOHANG;
  }
  dprintf(CONTROL, "done %ld %ld %ld %ld", ending, cpu, peak, faults);
}

static void give_up(void) {
  dprintf(CONTROL, "failed %d", errno);
  _exit(127);
}

static int digit(char hex) { return hex <= '9' ? hex - '0' : hex - 'a' + 10; }

// In place. Returns the number of bytes.
static size_t unhex(char *text) {
  size_t size = strlen(text) / 2;
  for (size_t i = 0; i < size; i++) text[i] = digit(text[2 * i]) << 4 | digit(text[2 * i + 1]);
  return size;
}

static void make_call(char *words) {
  long values[7] = {0};
  char *word;
  for (int i = 0; i < 7 && (word = strsep(&words, " ")); i++) {
    if (word[0] == 'x') unhex(word + 1);
    values[i] = word[0] == 'x' ? (long)(word + 1) : word[0] == 'f' ? attached[atoi(word + 1)] : atol(word);
  }
  if (syscall(values[0], values[1], values[2], values[3], values[4], values[5], values[6]) < 0) give_up();
}

// Returns the command's words.
static napi_value become_confined(napi_env env) {
  if ((errno = -uv_loop_fork(loop))) give_up();
  blank_node_descriptors(1);
  napi_value words, word;
  napi_create_array(env, &words);
  uint32_t count = 0;
  for (char *rest = message, *line; (line = strsep(&rest, "\n"));) {
    if (!strncmp(line, "call ", 5)) make_call(line + 5);
    if (strncmp(line, "arg ", 4)) continue;
    napi_create_string_utf8(env, line + 4, unhex(line + 4), &word);
    napi_set_element(env, words, count++, word);
  }
  for (int descriptor = 0; descriptor < CONTROL; descriptor++) fcntl(descriptor, F_SETFD, FD_CLOEXEC);  // as Node does
  return words;
}

// Node's own way out waits for its threads.
static void leave(int status) {
  struct rusage used;
  _exit(!status && (getrusage(RUSAGE_SELF, &used) || used.ru_maxrss > safe_kib) ? IN_DOUBT : status);
}

static void call_on_idle(const char *stage) {
  napi_handle_scope scope;
  napi_value function, global, argument, result;
  napi_open_handle_scope(environment, &scope);
  napi_get_reference_value(environment, on_idle, &function);
  napi_get_global(environment, &global);
  napi_create_string_utf8(environment, stage, strlen(stage), &argument);
  if (napi_make_callback(environment, NULL, global, function, 1, &argument, &result)) leave(IN_DOUBT);
  napi_close_handle_scope(environment, scope);
}

// Between turns, Node's own loop waits for V8's thread to finish its tasks, so this one takes its place.
// It starts from a prepare handle, since libuv hides the others of the same kind meanwhile, and Node needs none.
static void run_loop(uv_prepare_t *start) {
  uv_prepare_stop(start);
  do {
    uv_run(loop, UV_RUN_DEFAULT);
    call_on_idle("beforeExit");
  } while (uv_loop_alive(loop));
  call_on_idle("exit");
  call_on_idle("leave");
  leave(IN_DOUBT);
}

// serve(safeKib, onIdle) returns only in a confined fork, with its command.
static napi_value serve(napi_env env, napi_callback_info call) {
  size_t count = 2;
  napi_value arguments[2];
  uv_prepare_t *start = malloc(uv_handle_size(UV_PREPARE));
  if (!start || napi_get_cb_info(env, call, &count, arguments, NULL, NULL) ||
      napi_get_value_int64(env, arguments[0], &safe_kib) || napi_create_reference(env, arguments[1], 1, &on_idle) ||
      napi_get_uv_event_loop(env, &loop) || uv_prepare_init(loop, start) || uv_prepare_start(start, run_loop))
    fail("serve");
  environment = env;
  become_launcher();
  for (;;) {
    size_t length = receive();
    pid_t pid = fork();
    if (pid < 0) fail("fork");
    if (pid == 0) return become_confined(env);
    memset(message, 0, length);  // The next program must not find this one's arguments.
    for (int i = 0; i < attached_count; i++) close(attached[i]);
    reap(pid);
  }
}

static napi_value exit_now(napi_env env, napi_callback_info call) {
  size_t count = 1;
  napi_value argument;
  int32_t status = 0;
  napi_get_cb_info(env, call, &count, &argument, NULL, NULL);
  napi_get_value_int32(env, argument, &status);
  leave(status & 255);
  return NULL;
}

static napi_value random_word(napi_env env, napi_callback_info call) {
  int32_t word;
  napi_value result;
  (void)call;
  if (getrandom(&word, sizeof word, 0) != sizeof word) leave(IN_DOUBT);
  napi_create_int32(env, word, &result);
  return result;
}

static napi_value process_id(napi_env env, napi_callback_info call) {
  napi_value result;
  (void)call;
  napi_create_int32(env, getpid(), &result);
  return result;
}

static void offer(napi_env env, napi_value exports, const char *name, napi_callback function) {
  napi_value value;
  napi_create_function(env, name, strlen(name), function, NULL, &value);
  napi_set_named_property(env, exports, name, value);
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  offer(env, exports, "serve", serve);
  offer(env, exports, "reallyExit", exit_now);
  offer(env, exports, "randomWord", random_word);
  offer(env, exports, "processId", process_id);
  return exports;
}
