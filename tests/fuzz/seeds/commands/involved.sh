A=1 env rm $(ls `pwd`) ${B:-x} $'\x41' >o 2>&1 <(ls)
for f in *; do if [[ -f $f ]]; then (rm {a,b}); fi; done
case $x in a) ls;; esac
cat <<-E
$((1+2))
E
