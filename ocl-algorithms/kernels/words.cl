// Moves elements of any type bit for bit, each as `WORDS` times the integer `WORD`.

void move(global void *to, size_t at, global const void *from, size_t i) {
    for (size_t word = 0; word < WORDS; word++)
        ((global WORD *)to)[at * WORDS + word] = ((global const WORD *)from)[i * WORDS + word];
}
