-- See german.txt.
const
  N: 3;
  EMPTY: 0;
  INVALID: 0;
  READING: 1;
  EXCLUSIVE: 2;
  INVALIDATE: 3;

type
  Node: scalarset(N);
  Data: 0 .. 2;
  Mode: 0 .. 2;

var
  cache: array [Node] of record mode: Mode; data: Data; end;
  request: array [Node] of Mode;
  reply: array [Node] of record command: 0 .. 3; data: Data; end;
  ack: array [Node] of record full: boolean; data: Data; end;
  sharer: array [Node] of boolean;
  toInvalidate: array [Node] of boolean;
  granted: boolean;
  current: Mode;
  client: Node;
  memory: Data;
  latest: Data;

startstate begin
  clear cache;
  clear request;
  clear reply;
  clear ack;
  clear sharer;
  clear toInvalidate;
  granted := false;
  current := EMPTY;
  undefine client;
  memory := 1;
  latest := 1;
end;

rule "sendGrant"
  current != EMPTY & !granted & reply[client].command = EMPTY &
  (current = READING | forall j: Node do !sharer[j] end)
==> begin
  reply[client].command := current;
  reply[client].data := memory;
  sharer[client] := true;
  granted := current = EXCLUSIVE;
  current := EMPTY;
  undefine client;
end;

ruleset i: Node do
  rule "askRead" request[i] = EMPTY & cache[i].mode = INVALID ==> begin
    request[i] := READING;
  end;

  rule "askExclusive" request[i] = EMPTY & cache[i].mode != EXCLUSIVE ==> begin
    request[i] := EXCLUSIVE;
  end;

  rule "receiveRequest" current = EMPTY & request[i] != EMPTY ==> begin
    current := request[i];
    client := i;
    request[i] := EMPTY;
    toInvalidate := sharer;
  end;

  rule "sendInvalidate"
    toInvalidate[i] & reply[i].command = EMPTY & (current = EXCLUSIVE | current = READING & granted)
  ==> begin
    reply[i].command := INVALIDATE;
    toInvalidate[i] := false;
  end;

  rule "sendAck" reply[i].command = INVALIDATE & !ack[i].full ==> begin
    reply[i].command := EMPTY;
    ack[i].full := true;
    ack[i].data := cache[i].mode = EXCLUSIVE ? cache[i].data : 0;
    cache[i].mode := INVALID;
    cache[i].data := 0;
  end;

  rule "receiveAck" ack[i].full & current != EMPTY ==> begin
    if granted then
      memory := ack[i].data;
      granted := false;
    end;
    sharer[i] := false;
    ack[i].full := false;
    ack[i].data := 0;
  end;

  rule "receiveGrant" reply[i].command = READING | reply[i].command = EXCLUSIVE ==> begin
    cache[i].mode := reply[i].command;
    cache[i].data := reply[i].data;
    reply[i].command := EMPTY;
    reply[i].data := 0;
  end;

  ruleset d: 1 .. 2 do
    rule "store" cache[i].mode = EXCLUSIVE ==> begin
      cache[i].data := d;
      latest := d;
    end;
  end;
end;

invariant "an exclusive copy is the only copy"
  forall i: Node do
    cache[i].mode = EXCLUSIVE -> forall j: Node do j = i | cache[j].mode = INVALID end
  end;

invariant "memory is current" granted | memory = latest;

invariant "every copy is current"
  forall i: Node do cache[i].mode = INVALID | cache[i].data = latest end;
