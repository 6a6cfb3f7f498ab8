/* `true`, for a tool that has to be compiled in. */
int main(void) {
    return 0;
}
