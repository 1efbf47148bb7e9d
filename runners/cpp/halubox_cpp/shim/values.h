// Reads and writes JSON by a value's type, in C++11.
//
// It includes no standard header, which would hide a missing #include: containers are known by their
// members. And it all sits in one class, so that no call can find a function of the solution's.
#include "json.h"

namespace __halubox {

template <int N> struct Rank : Rank<N - 1> {};
template <> struct Rank<0> {};
typedef Rank<9> Best;

template <bool, class T = bool> struct If {};
template <class T> struct If<true, T> { typedef T Then; };
template <class T> struct Bare { typedef T Type; };
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<T &> : Bare<T> {};
template <class T> struct Bare<T &&> : Bare<T> {};
template <class T> T &&some();

template <Size... I> struct Indices {};
template <Size N, Size... I> struct UpTo : UpTo<N - 1, N - 1, I...> {};
template <Size... I> struct UpTo<0, I...> { typedef Indices<I...> Type; };

template <class T, class... Among> struct OneOf { static const bool yes = false; };
template <class T, class U, class... Rest> struct OneOf<T, U, Rest...> : OneOf<T, Rest...> {};
template <class T, class... Rest> struct OneOf<T, T, Rest...> { static const bool yes = true; };
template <class T>
using Integer = OneOf<T, int, long, long long, unsigned, unsigned long, unsigned long long, short,
                      unsigned short, signed char, unsigned char, __int128, Wide>;
template <class T> using Real = OneOf<T, double, float, long double>;

template <class T> const char *name() { return __PRETTY_FUNCTION__; }
constexpr bool names_std(const char *s) {
  return *s != '=' ? names_std(s + 1) : s[2] == 's' && s[3] == 't' && s[4] == 'd' && s[5] == ':';
}
template <class T> constexpr bool standard() { return names_std(__PRETTY_FUNCTION__); }

template <Size> void get();  // lets get<I>(x) parse, and find the library's

struct Scalars {
  static bool read(bool &x, Best) { return take_truth(x); }
  static bool read(decltype(nullptr) &, Best) { return take_null(); }
  static bool read(char &x, Best) {
    char *text;
    Size length;
    return take_text(text, length) && length == 1 && (x = *text, true);
  }
  static bool read(char *&x, Best) {
    Size length;
    return take_null() || take_text(x, length);
  }
  static bool read(const char *&x, Best) { return read(const_cast<char *&>(x), Best()); }
  template <class T> static typename If<Integer<T>::yes>::Then read(T &x, Best) {
    Wide bits;
    return take_integer(bits, sizeof(T), T(-1) < T(0)) && (x = T(bits), true);
  }
  template <class T> static typename If<Real<T>::yes>::Then read(T &x, Best) {
    long double value;
    return take_real(value, sizeof(T)) && (x = T(value), true);
  }

  template <class T> static typename If<OneOf<T, bool>::yes>::Then write(const T &x, Best) {
    return put_truth(x);
  }
  template <class T> static typename If<OneOf<T, char>::yes>::Then write(const T &x, Best) {
    return put_text(&x, 1);
  }
  template <class T> static typename If<OneOf<T, decltype(nullptr)>::yes>::Then write(const T &, Best) {
    return put_null();
  }
  template <class T> static typename If<OneOf<T, char *, const char *>::yes>::Then write(const T &x, Best) {
    return x ? put_text(x, __builtin_strlen(x)) : put_null();
  }
  template <class T> static typename If<Integer<T>::yes>::Then write(const T &x, Best) {
    return put_integer(Wide(x), T(-1) < T(0));
  }
  template <class T> static typename If<Real<T>::yes>::Then write(const T &x, Best) {
    return put_real(x, sizeof(T));
  }
};

// Only for a type of the standard library's, on which these expressions are valid.
#define __HALUBOX_WHERE(...) decltype(typename If<standard<T>()>::Then(), __VA_ARGS__, true)

struct Values : Scalars {
  using Scalars::read;
  using Scalars::write;

  template <class T> static auto read(T &x, Rank<8>) -> __HALUBOX_WHERE(void(x = T("", x.npos))) {
    char *text;
    Size length;
    return take_text(text, length) && (x = T(text, length), true);
  }
  template <class T> static auto read(T &x, Rank<7>) -> __HALUBOX_WHERE(x.has_value(), void(*x), void(x.emplace())) {
    return take_null() || (x.emplace(), read(*x, Best()));
  }
  template <class T>
  static auto read(T &x, Rank<6>) -> __HALUBOX_WHERE(void(x.at(typename T::key_type())), void(typename T::mapped_type())) {
    if (!take('{')) return false;
    for (; !take('}'); take(',')) {
      auto key = typename T::key_type();
      if (!(take_key() && read(key, Best()) && take(':') && read(x[key], Best()))) return false;
    }
    return true;
  }
  template <class T> static auto read(T &x, Rank<5>) -> __HALUBOX_WHERE(x.fill(x[0])) {
    return items() == x.size() && read_items(x.data(), x.size());
  }
  template <class T>
  static auto read(T &x, Rank<4>) -> __HALUBOX_WHERE(void(x.insert(x.end(), typename T::value_type()))) {
    if (!take('[')) return false;
    for (; !take(']'); take(',')) {
      auto item = typename T::value_type();
      if (!read(item, Best())) return false;
      append(x, item, Best());
    }
    return true;
  }
  template <class T> static auto read(T &x, Rank<3>) -> __HALUBOX_WHERE(x.valueless_by_exception()) {
    return false;  // a variant, which would pass for a tuple
  }
  template <template <class...> class C, class... A, class T = C<A...>>
  static auto read(C<A...> &x, Rank<2>) -> __HALUBOX_WHERE(void(get<0>(x))) {
    return read_fields(x, typename UpTo<sizeof...(A)>::Type());
  }
  template <class P, class T = typename Bare<P>::Type>
  static typename If<Integer<T>::yes || Real<T>::yes || standard<T>(), decltype(T(), true)>::Then
  read(P *&x, Rank<1>) {
    if (take_null()) return true;
    Size length = items();
    T *array = new T[length]();
    x = array;
    return read_items(array, length);
  }
  template <class T> static bool read(T *&, Rank<0>) { return take_null(); }
  template <class T> static bool read(T &, Rank<0>) { return false; }

  template <class T> static auto write(const T &x, Rank<8>) -> __HALUBOX_WHERE(void(x.npos), put_text(x.data(), 0)) {
    return put_text(x.data(), x.size());
  }
  template <class T> static auto write(const T &x, Rank<7>) -> __HALUBOX_WHERE(x.has_value(), void(*x)) {
    return x.has_value() ? write(*x, Best()) : put_null();
  }
  template <class T>
  static auto write(const T &x, Rank<6>) -> __HALUBOX_WHERE(void(x.at(some<typename T::key_type>()))) {
    if (!put('{')) return refuse(name<T>());
    for (const auto &entry : x)
      if (!(put_key() && write(entry.first, Best()) && put(':') && write(entry.second, Best()) && put(',')))
        return false;
    return put('}');
  }
  template <class T> static auto write(const T &x, Rank<5>) -> __HALUBOX_WHERE(x.bucket_count()) {
    return refuse(name<T>());  // an unordered set has no order to compare
  }
  template <class T>
  static auto write(const T &x, Rank<4>) -> __HALUBOX_WHERE(void(x.begin()), void(some<typename T::value_type>())) {
    if (!put('[')) return refuse(name<T>());
    for (const typename T::value_type &item : x)
      if (!(write(item, Best()) && put(','))) return false;
    return put(']');
  }
  template <class... A, template <class...> class C, class T = C<A...>>
  static auto write(const C<A...> &x, Rank<3>) -> __HALUBOX_WHERE(x.valueless_by_exception()) {
    return write_held(x, typename UpTo<sizeof...(A)>::Type());
  }
  template <template <class...> class C, class... A, class T = C<A...>>
  static auto write(const C<A...> &x, Rank<2>) -> __HALUBOX_WHERE(void(get<0>(x))) {
    return write_fields(x, typename UpTo<sizeof...(A)>::Type());
  }
  template <class T> static bool write(T *const &x, Rank<1>) { return x ? refuse(name<T *>()) : put_null(); }
  template <class T> static bool write(const T &, Rank<0>) { return refuse(name<T>()); }

 private:
  // An insert would do for all, but a vector's is slow to compile.
  template <class T, class Item> static auto append(T &x, Item &item, Best) -> decltype(x.pop_back()) {
    x.push_back(static_cast<Item &&>(item));
  }
  template <class T, class Item> static void append(T &x, Item &item, Rank<0>) {
    x.insert(x.end(), static_cast<Item &&>(item));
  }

  template <class T> static bool read_items(T *array, Size length) {
    if (!take('[')) return false;
    for (Size at = 0; at < length; at++, take(','))
      if (!read(array[at], Best())) return false;
    return take(']');
  }
  template <class T, Size... I> static bool read_fields(T &x, Indices<I...>) {
    bool fits = take('[');
    bool each[] = {(fits = fits && (!I || take(',')) && read(get<I>(x), Best()))...};
    return each[sizeof...(I) - 1] && take(']');
  }
  template <class T, Size... I> static bool write_fields(const T &x, Indices<I...>) {
    bool fits = put('[') || refuse(name<T>());
    bool each[] = {(fits = fits && write(get<I>(x), Best()) && put(','))...};
    return each[sizeof...(I) - 1] && put(']');
  }
  template <class T, Size... I> static bool write_held(const T &x, Indices<I...>) {
    bool each[] = {(x.index() == I && write(get<I>(x), Best()))...};
    return x.valueless_by_exception() ? refuse(name<T>()) : each[x.index()];
  }
};

#undef __HALUBOX_WHERE

}  // namespace __halubox
