"""How newer JDKs choose a main method. `make matrix` runs these on the newest."""

import pytest

PRINTS = [{"input": "", "output": "1"}]
ONE, TWO = "{ System.out.println(1); }", "{ System.out.println(2); }"


@pytest.mark.parametrize(
    "source",
    [
        f"public class Main {{ static void main() {TWO} void main(String[] a) {ONE} }}",
        f"class Other {{ static void main() {TWO} }} public class Main {{ void main() {ONE} }}",
        f"abstract class Base {{ void main() {ONE} }} public class Main extends Base {{}}",
        f"interface Base {{ default void main() {ONE} }} public class Main implements Base {{}}",
        f"void main() {ONE}",
    ],
)
def test_java_25_starts_from_the_main_that_its_launcher_would(box, source):
    version = "class V { public static void main(String[] a) { System.out.print(%s); } }"
    version %= "Runtime.version().feature()"
    if int(box.run(version, language="java", tests=[{"input": ""}]).tests[0].stdout) < 25:
        pytest.skip("needs JDK 25")
    assert box.run(source, language="java", tests=PRINTS).verdict == "passed"
