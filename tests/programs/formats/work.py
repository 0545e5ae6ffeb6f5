"""Known calls, for Python's profilers to record."""


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def größe(words):
    return sum(len(word) for word in sorted(words))


def main():
    fibonacci(12)
    for _ in range(7):
        größe(["a", "bb", "ccc"])


main()
