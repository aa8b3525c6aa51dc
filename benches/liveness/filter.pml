/* See filter.txt. Spin's weak fairness is by process. A process's four steps exclude each other, so that is the same
 * as `weak_all` on each. N is at most 8. */
#define IDLE 0
#define ARRIVED 1
#define WAITING 2
#define CRITICAL 3

byte pc[N];
byte level[N];
byte victim[N];

#define BELOW(k) (k >= N || k == _pid || level[k % N] < level[_pid])
#define ALONE (BELOW(0) && BELOW(1) && BELOW(2) && BELOW(3) && BELOW(4) && BELOW(5) && BELOW(6) && BELOW(7))

active [N] proctype process() {
  do
  :: d_step { pc[_pid] != WAITING || victim[level[_pid]] != _pid || ALONE ->
       if
       :: pc[_pid] == IDLE -> level[_pid] = 1; pc[_pid] = ARRIVED
       :: pc[_pid] == ARRIVED -> victim[level[_pid]] = _pid; pc[_pid] = WAITING
       :: pc[_pid] == CRITICAL -> level[_pid] = 0; pc[_pid] = IDLE
       :: pc[_pid] == WAITING && level[_pid] == N-1 -> pc[_pid] = CRITICAL
       :: else -> level[_pid]++; pc[_pid] = ARRIVED
       fi }
  od
}

ltl starvation_freedom { [] (pc[0] == ARRIVED -> <> (pc[0] == CRITICAL)) }
