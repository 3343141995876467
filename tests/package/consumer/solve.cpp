/// From a shared library, which is what links stiction.
bool finds_the_answer();

int main() { return finds_the_answer() ? 0 : 1; }
