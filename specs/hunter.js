// A Gamemaster stylesheet for hunter.hrf. A click on a marked square moves the knight there.

const GLYPHS = { knight: "♞", pawn: "♙", blank: "" };

function renderstate(state) {
  const board = document.createElement("table");
  board.style.cssText = "border-collapse: collapse; border: 2px solid #5b4636; font-size: 40px; text-align: center";
  const isOver = compfindp("terminal", state, library);
  for (const row of ["1", "2", "3", "4", "5"]) {
    const line = board.insertRow();
    for (const column of ["1", "2", "3"]) {
      const square = line.insertCell();
      const shade = (Number(row) + Number(column)) % 2 ? "#c9a77c" : "#f3e5cb";
      square.style.cssText = `width: 64px; height: 64px; background: ${shade}`;
      square.textContent = GLYPHS[compfindx("Piece", seq("cell", row, column, "Piece"), state, seq())];
      const anyMoveHere = seq("move", "Row", "Column", row, column);
      const move = !isOver && compfindx(anyMoveHere, seq("legal", anyMoveHere), state, library);
      if (move) {
        square.style.cssText += "; cursor: pointer; box-shadow: inset 0 0 0 4px #3a7d44";
        square.onclick = () => perform(move);
      }
    }
  }
  return board;
}
