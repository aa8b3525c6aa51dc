-- See twophase.txt.
const
  N: 3;

type
  Rm: scalarset(N);
  Phase: enum { working, prepared, committed, aborted };

var
  rm: array [Rm] of Phase;
  tm: Phase;
  tmPrepared: array [Rm] of boolean;
  sentPrepared: array [Rm] of boolean;
  sentCommit: boolean;
  sentAbort: boolean;

startstate begin
  for r: Rm do
    rm[r] := working;
    tmPrepared[r] := false;
    sentPrepared[r] := false;
  end;
  tm := working;
  sentCommit := false;
  sentAbort := false;
end;

rule "tmCommit" tm = working & forall r: Rm do tmPrepared[r] end ==> begin
  tm := committed;
  sentCommit := true;
end;

rule "tmAbort" tm = working ==> begin
  tm := aborted;
  sentAbort := true;
end;

ruleset r: Rm do
  rule "tmReceivePrepared" tm = working & sentPrepared[r] ==> begin
    tmPrepared[r] := true;
  end;

  rule "rmPrepare" rm[r] = working ==> begin
    rm[r] := prepared;
    sentPrepared[r] := true;
  end;

  rule "rmChooseAbort" rm[r] = working ==> begin
    rm[r] := aborted;
  end;

  rule "rmReceiveCommit" sentCommit ==> begin
    rm[r] := committed;
  end;

  rule "rmReceiveAbort" sentAbort ==> begin
    rm[r] := aborted;
  end;
end;

invariant "consistent"
  !(exists r: Rm do rm[r] = committed end & exists r: Rm do rm[r] = aborted end);
