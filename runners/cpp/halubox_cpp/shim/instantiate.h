// Ends each precompiled header. GCC leaves the templates that a header needs for every later build
// to instantiate, except those that a constant expression has called. Calling the strings' members
// here takes a fifth off a build, and declares no name.
#if __cpp_lib_constexpr_string >= 201907L && __cpp_char8_t
static_assert([](auto... letters) {
  auto exercise = [](auto c) {
    using Char = decltype(c);
    using String = std::basic_string<Char>;
    Char text[40] = {};
    for (int i = 0; i < 39; i++) text[i] = c;
    String a(text, 39), b(text), filled(30, c), copy(a), moved(std::move(b)), range(text, text + 30);
    String viewed(std::basic_string_view<Char>(text, 3)), joined;
    a += filled, a += c, a += text, a.append(text, 3), a.push_back(c);
    a.insert(0, text), a.insert(0, 2, c), a.replace(0, 1, text, 2);
    a.assign(text), a.assign(3, c), a = filled, a = std::move(copy);
    a.reserve(500), a.resize(600), a.erase(1, 2), a.erase(a.begin()), a.pop_back();
    joined = a + filled + c + text, joined = text + joined, joined = joined.substr(1, 30), joined.swap(a);
    (void)a.find(c), (void)a.find(filled), (void)a.compare(filled), (void)(a == filled), (void)(a < filled);
    (void)a.front(), (void)a.back(), (void)a[0], (void)a.c_str(), (void)(a.begin() != a.end());
    a.clear();
    return a.empty();
  };
  return (exercise(letters) && ...);
}('a', L'a', u8'a', u'a', U'a'));
#endif
