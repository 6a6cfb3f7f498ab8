// Both ends of the chain of stages that first_finding.py links.
extern "C" int stage0(const char *word);

extern "C" int last_stage(const char *) {
    int *number = new int(1);
    delete number;
    return *number;
}

int main() {
    return stage0("word");
}
