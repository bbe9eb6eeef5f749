cd 'a b' && apply_patch <<'E'
*** Begin Patch
*** Delete File: a
*** End Patch
E
