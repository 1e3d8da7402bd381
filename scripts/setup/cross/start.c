/* A program's entry point. Rust reads its arguments from the system, not from these. */
int main(int, char **);
void exit(int);

void mainCRTStartup(void) { exit(main(0, 0)); }
