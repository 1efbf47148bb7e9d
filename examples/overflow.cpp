#include <iostream>

int main() {
    int n, total = 0;
    std::cin >> n;
    for (int value; n-- && std::cin >> value;) total += value;
    std::cout << total << "\n";
}
