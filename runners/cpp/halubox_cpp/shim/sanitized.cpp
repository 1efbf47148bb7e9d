// The shim of a diagnostic build. A sanitizer's first finding goes to the report descriptor, and ends
// the run: its own report is slow to make, and on stderr a program could forge it.
#include "shim.cpp"

extern "C" {

const char *__asan_get_report_description();
void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                     unsigned *line, unsigned *column, char **address);

void __asan_on_error() {
  Event("sanitizer").text("name", __asan_get_report_description()).stack().send();
  syscall(SYS_exit_group, 1);
}

void __ubsan_on_report() {
  const char *kind, *message, *file;
  unsigned line, column;
  char *address;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  Event event("sanitizer");
  event.text("name", kind).text("message", message).text("file", file).number("line", line).stack().send();
  syscall(SYS_exit_group, 1);
}
}
