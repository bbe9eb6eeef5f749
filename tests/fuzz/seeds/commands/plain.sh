ls -l 'a b' "c\"d" && ls | ls; ls # rm
ls \
 x
