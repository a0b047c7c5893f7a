// Counts random keys in a search tree that changes in place.
#include <stdio.h>
#include <stdlib.h>

typedef struct Tree { struct Tree *left, *right; unsigned long key, count; } Tree;

static Tree *add(Tree *tree, unsigned long key) {
    if (!tree) {
        tree = malloc(sizeof *tree);
        *tree = (Tree){NULL, NULL, key, 1};
    } else if (key < tree->key) tree->left = add(tree->left, key);
    else if (key > tree->key) tree->right = add(tree->right, key);
    else tree->count++;
    return tree;
}

static unsigned long weight(const Tree *tree) {
    return tree ? weight(tree->left) + tree->key * tree->count + weight(tree->right) : 0;
}

int main(void) {
    Tree *tree = NULL;
    unsigned long state = 1;
    for (int i = 0; i < 2000000; i++, state = state * 6364136223846793005 + 1) tree = add(tree, state >> 50);
    printf("%lu\n", weight(tree));
}
