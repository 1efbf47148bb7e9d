// Prints the arguments of each call as JSON, for seeds. A type that it does not know becomes `?`.
#include <cstdio>
#include <string>
#include <type_traits>
#include <utility>

namespace halubox_record {

typedef std::string Text;
template <int N> struct Rank : Rank<N - 1> {};
template <> struct Rank<0> {};
typedef Rank<4> Best;

struct Json {
  template <class T> static Text format(const char *pattern, T value) {
    char text[64];
    std::snprintf(text, sizeof text, pattern, value);
    return text;
  }
  static Text real(Text digits) { return digits.find_first_of(".en") == Text::npos ? digits + ".0" : digits; }

  static Text of(bool value, Best) { return value ? "true" : "false"; }
  static Text of(float value, Best) { return real(format("%.7g", value)); }
  static Text of(double value, Best) { return real(format("%.15g", value)); }
  static Text of(char value, Best) { return of(Text(1, value), Best()); }
  static Text of(const char *value, Best) { return of(Text(value), Best()); }
  static Text of(const Text &value, Best) {
    Text text = "\"";
    for (unsigned char c : value) text += c < 32 || c == '"' || c == '\\' ? format("\\u%04x", c) : Text(1, c);
    return text + "\"";
  }
  template <class T> static typename std::enable_if<std::is_integral<T>::value, Text>::type of(T value, Best) {
    return std::to_string(value);
  }
  template <class A, class B> static Text of(const std::pair<A, B> &value, Best) {
    return "[" + of(value.first, Best()) + "," + of(value.second, Best()) + "]";
  }
  template <class T, class = typename T::mapped_type> static Text of(const T &map, Best) {
    Text text;
    for (const auto &entry : map) {
      Text key = of(entry.first, Best());
      text += (text.empty() ? "" : ",") + (key[0] == '"' ? key : of(key, Best()));
      text += ":" + of(entry.second, Best());
    }
    return "{" + text + "}";
  }
  template <class T, class = typename T::const_iterator> static Text of(const T &items, Rank<1>) {
    Text text;
    for (typename T::value_type item : items) text += (text.empty() ? "" : ",") + of(item, Best());
    return "[" + text + "]";
  }
  template <class T> static Text of(const T &, Rank<0>) { return "?"; }
};

// Its parameters are the function's own, so that a test may pass a list in braces.
template <class R, class... A> struct Recorded {
  R (*function)(A...);
  R operator()(A... arguments) const {
    Text text;
    for (const Text &one : {Text(), Json::of(arguments, Best())...}) text += (text.empty() ? "" : ",") + one;
    std::printf("\n" HALUBOX_MARK "[%s]\n", text.c_str());
    std::fflush(stdout);
    return function(std::forward<A>(arguments)...);
  }
};

template <class R, class... A> Recorded<R, A...> of(R (*function)(A...)) { return {function}; }

}  // namespace halubox_record
