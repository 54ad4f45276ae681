// The prefix sum of one `PREFIX` from each item of a group, in three barriers.
//
// The values form a square. One item scans each row, and then one scans the rows' totals.

#define SIDE 16
#if GROUP != SIDE * SIDE
#error the items of a group must fill the square
#endif

// A row has one more place, for its total, which also keeps the rows in different banks.
#define ROW (SIDE + 1)
#define SQUARE (SIDE * ROW + 1)

// Replaces `SIDE` values with the sums of those before them, and returns the sum of all.
PREFIX scan_line(local PREFIX *line, uint stride) {
    PREFIX values[SIDE], sum = -(PREFIX)0;
    UNROLL for (uint k = 0; k < SIDE; k++)
        values[k] = line[k * stride];
    UNROLL for (uint k = 0; k < SIDE; k++) {
        line[k * stride] = sum;
        sum += values[k];
    }
    return sum;
}

// The sum of the values of the items before this one. The sum of all is left in `square[SQUARE - 1]`.
PREFIX group_prefix(PREFIX value, local PREFIX *square) {
    uint item = own_item(), row = item / SIDE;
    square[item + row] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < SIDE)
        square[item * ROW + SIDE] = scan_line(square + item * ROW, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        square[SQUARE - 1] = scan_line(square + SIDE, ROW);
    barrier(CLK_LOCAL_MEM_FENCE);
    return square[row * ROW + SIDE] + square[item + row];
}
