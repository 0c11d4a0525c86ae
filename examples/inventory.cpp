// A stock list that takes commands from std::cin, such as "add bolt 12".
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

class StockError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Inventory {
public:
    void add(const std::string &item, int count) {
        if (count <= 0) throw std::invalid_argument("count must be positive");
        if (count > capacity - total) throw StockError("no room for " + item);
        shelves[item] += count;
        total += count;
    }

    void take(const std::string &item, int count);

    void report() const {
        for (const auto &shelf : shelves) std::cout << shelf.first << ": " << shelf.second << "\n";
        if (total == capacity) std::cout << "full\n";
    }

private:
    static const int capacity = 500;
    std::map<std::string, int> shelves;
    int total = 0;
};

void Inventory::take(const std::string &item, int count) {
    auto shelf = shelves.find(item);
    if (shelf == shelves.end()) throw StockError("no " + item);
    if (count < 0 || count > shelf->second) throw StockError("not that many");
    shelf->second -= count;
    total -= count;
    if (shelf->second == 0) shelves.erase(shelf);
}

int main() {
    Inventory inventory;
    std::string command, item;
    int count = 0, errors = 0;
    while (std::cin >> command >> item >> count) {
        try {
            if (command == "add") inventory.add(item, count);
            else if (command == "take") inventory.take(item, count);
            else throw std::invalid_argument("unknown command");
        } catch (const StockError &error) {
            std::cout << "refused: " << error.what() << "\n";
        } catch (const std::invalid_argument &error) {
            std::cout << "error: " << error.what() << "\n";
            if (++errors == 3) return 2;
        }
    }
    inventory.report();
    return 0;
}
