#include "sparse_ldlt.h"

#include <algorithm>
#include <set>
#include <type_traits>

namespace collect {

namespace {

using Graph = std::vector<std::set<int>>;

// Minimum degree. Afterwards each unknown's neighbours are those that were left when it was eliminated.
std::vector<int> EliminationOrder(Graph& graph, int free) {
    std::vector<int> order, left(graph.size());
    for (size_t k = 0; k < left.size(); ++k)
        left[k] = static_cast<int>(k);
    while (!left.empty()) {
        const auto rank = [&](int k) { return k < free ? graph[k].size() : graph.size(); };
        const auto next = std::min_element(left.begin(), left.end(), [&](int a, int b) { return rank(a) < rank(b); });
        for (int neighbour : graph[*next]) {
            graph[neighbour].insert(graph[*next].begin(), graph[*next].end());
            graph[neighbour].erase(neighbour);
            graph[neighbour].erase(*next);
        }
        order.push_back(*next);
        left.erase(next);
    }
    return order;
}

// Calls `action` with the width as a compile-time constant, so that its loops unroll.
template <int Widest, typename Action>
void WithWidth(int width, Action action) {
    if (width == Widest)
        action(std::integral_constant<int, Widest>());
    else if constexpr (Widest > 1)
        WithWidth<Widest - 1>(width, action);
}

}  // namespace

std::vector<int> SparseLdlt::Analyze(int size, int free, const std::vector<Entry>& entries) {
    Graph graph(size);
    for (auto [row, column] : entries) {
        if (row != column) {
            graph[row].insert(column);
            graph[column].insert(row);
        }
    }
    const std::vector<int> order = EliminationOrder(graph, free);
    const auto continues = [&](int k) {
        return graph[order[k - 1]].count(order[k]) && graph[order[k - 1]].size() == graph[order[k]].size() + 1;
    };

    panels_.clear();
    unknowns_.clear();
    std::vector<std::vector<int>> place(size, std::vector<int>(size, -1));
    int values = 0;
    for (int first = 0, width; first < size; first += width) {
        for (width = 1; width < kWidest && first + width < size && continues(first + width);)
            ++width;
        std::vector<int> rows(order.begin() + first, order.begin() + first + width);
        const std::set<int>& below = graph[rows.back()];
        rows.insert(rows.end(), below.begin(), below.end());
        panels_.push_back({width, static_cast<int>(below.size()), values, static_cast<int>(unknowns_.size()), 0});
        unknowns_.insert(unknowns_.end(), rows.begin(), rows.end());
        for (size_t i = 0; i < rows.size(); ++i, values += width)
            for (int j = 0; j < width && j <= static_cast<int>(i); ++j)
                place[rows[i]][rows[j]] = place[rows[j]][rows[i]] = values + j;
    }
    values_.resize(values);

    targets_.clear();
    for (auto& panel : panels_) {
        panel.first_target = static_cast<int>(targets_.size());
        const int* below = unknowns_.data() + panel.first_unknown + panel.width;
        for (int i = 0; i < panel.below; ++i)
            for (int j = 0; j <= i; ++j)
                targets_.push_back(place[below[i]][below[j]]);
    }

    std::vector<int> places;
    for (auto [row, column] : entries)
        places.push_back(place[row][column]);
    return places;
}

void SparseLdlt::Clear() {
    std::fill(values_.begin(), values_.end(), 0.0);
}

// Factors the panel, updates the rest of the matrix, and solves L D y = x for the panel's unknowns.
template <int Width>
void SparseLdlt::Eliminate(const Panel& panel, double* x) {
    double* const values = values_.data();
    double(*const rows)[Width] = reinterpret_cast<double(*)[Width]>(values + panel.first_value);
    const int* const unknown = unknowns_.data() + panel.first_unknown;
    const int* target = targets_.data() + panel.first_target;
    double lower[Width][Width], inverse_pivot[Width], solved[Width], scaled[Width];

    // Turns the first `columns` of a matrix row into a row of L, and leaves that row of L D in `scaled`.
    const auto reduce = [&](double* row, int columns, double right) {
        for (int j = 0; j < columns; ++j) {
            scaled[j] = row[j];
            for (int k = 0; k < j; ++k)
                scaled[j] -= scaled[k] * lower[j][k];
            row[j] = scaled[j] * inverse_pivot[j];
            right -= row[j] * solved[j];
        }
        return right;
    };
#pragma GCC unroll 6
    for (int i = 0; i < Width; ++i) {
        solved[i] = reduce(rows[i], i, x[unknown[i]]);
        double pivot = rows[i][i];
        for (int k = 0; k < i; ++k) {
            lower[i][k] = rows[i][k];
            pivot -= scaled[k] * lower[i][k];
        }
        inverse_pivot[i] = 1 / pivot;
        x[unknown[i]] = solved[i] * inverse_pivot[i];
    }
    for (int i = Width; i < Width + panel.below; ++i) {
        x[unknown[i]] = reduce(rows[i], Width, x[unknown[i]]);
        for (int j = Width; j <= i; ++j) {
            double product = scaled[0] * rows[j][0];
            for (int k = 1; k < Width; ++k)
                product += scaled[k] * rows[j][k];
            values[*target++] -= product;
        }
    }
}

// Solves L' x = y for the panel's unknowns.
template <int Width>
void SparseLdlt::Substitute(const Panel& panel, double* x) const {
    const double(*const rows)[Width] = reinterpret_cast<const double(*)[Width]>(values_.data() + panel.first_value);
    const int* const unknown = unknowns_.data() + panel.first_unknown;
    double solved[Width];
    for (int j = 0; j < Width; ++j)
        solved[j] = x[unknown[j]];
    for (int i = Width; i < Width + panel.below; ++i)
        for (int j = 0; j < Width; ++j)
            solved[j] -= rows[i][j] * x[unknown[i]];
    for (int i = Width - 1; i >= 0; --i) {
        x[unknown[i]] = solved[i];
        for (int j = 0; j < i; ++j)
            solved[j] -= rows[i][j] * solved[i];
    }
}

void SparseLdlt::Solve(std::vector<double>& x) {
    for (const auto& panel : panels_)
        WithWidth<kWidest>(panel.width, [&](auto width) { Eliminate<width()>(panel, x.data()); });
    for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel)
        WithWidth<kWidest>(panel->width, [&](auto width) { Substitute<width()>(*panel, x.data()); });
}

}  // namespace collect
