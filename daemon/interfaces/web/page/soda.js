/** @import { Chart, Point, Scene } from "./types" */
const MARGIN = 30;

/** @param {HTMLCanvasElement} canvas */
function blank(canvas) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.font = "26px system-ui";
  return pen;
}

// Gives the function that places a point, and its scale, so that all these points fit the canvas.
/** @type {(canvas: HTMLCanvasElement, points: Point[]) => [(point: Point) => Point, number]} */
function fitted(canvas, points) {
  /** @param {number} axis */
  const range = (axis) => [Math.min(...points.map((point) => point[axis])), Math.max(...points.map((point) => point[axis]))];
  const [[left, right], [low, high]] = [range(0), range(1)];
  const scale = (canvas.width - 2 * MARGIN) / (Math.max(right - left, high - low) || 1);
  const middle = canvas.width / 2;
  return [([x, y]) => [middle + (x - (left + right) / 2) * scale, middle - (y - (low + high) / 2) * scale], scale];
}

/** @type {(pen: CanvasRenderingContext2D, points: Point[], colour: string, width: number) => void} */
function line(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

/** @type {(pen: CanvasRenderingContext2D, at: Point, radius: number, colour: string) => void} */
function disc(pen, [x, y], radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {(canvas: HTMLCanvasElement, scene: Scene | null) => void} */
export function drawWorld(canvas, scene) {
  canvas.parentElement?.toggleAttribute("hidden", !scene);
  if (!scene) return;
  const pen = blank(canvas);
  const [place, scale] = fitted(canvas, scene.walls.map((wall) => wall.from));
  for (const wall of scene.walls) line(pen, [place(wall.from), place(wall.to)], wall.colour, 6);
  const { at, radius, heading } = scene.robot;
  disc(pen, place(at), radius * scale, "gold");
  line(pen, [place(at), place([at[0] + radius * Math.cos(heading), at[1] + radius * Math.sin(heading)])], "black", 4);
  for (const puck of scene.discs) disc(pen, place(puck.at), Math.max(8, puck.radius * scale), puck.colour);
}

/** @type {(map: HTMLCanvasElement, curve: HTMLCanvasElement, chart: Chart, byReturn: boolean) => void} */
export function drawLearning(mapCanvas, curveCanvas, { points, edges, visits, curve }, byReturn) {
  let pen = blank(mapCanvas);
  const [place] = fitted(mapCanvas, points);
  for (const edge of edges) line(pen, edge.map((index) => place(points[index])), "#d5d9df", 1.5);
  points.forEach((point, index) => disc(pen, place(point), 3 + Math.log1p(visits[index]), "#2463c4cc"));

  pen = blank(curveCanvas);
  const [steps, far] = [curve.at(-1)?.[0] ?? 0, curveCanvas.width - 2 * MARGIN];
  const results = curve.map(([, result]) => result);
  const [low, high] = byReturn && results.length ? [Math.min(...results), Math.max(...results)] : [0, 1];
  /** @param {number} result */
  const height = (result) => (result - low) / (high - low || 1);
  /** @param {Point} point */
  const at = ([step, result]) => [MARGIN + (far * step) / (steps || 1), far - (far - 1.5 * MARGIN) * height(result)];
  for (const result of [low, high]) line(pen, [at([0, result]), at([steps || 1, result])], "#d5d9df", 2);
  line(pen, curve.map(at), "#1c7c3e", 5);
  pen.fillStyle = "#5b6470";
  pen.fillText(byReturn ? high.toFixed(1) : "100%", MARGIN, 1.2 * MARGIN);
  pen.fillText(byReturn ? low.toFixed(1) : "0", MARGIN, far + MARGIN);
  pen.textAlign = "right";
  pen.fillText(`${steps || ""}`, far + MARGIN, far + MARGIN);
}
