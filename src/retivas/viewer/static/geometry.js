// Places, views and hit tests. It touches no document, so Node can test it.

/** @import { Circle, Outline, Place, Segment, Size, View } from "./types.js" */

const ZOOMS = { least: 0.02, most: 40 };
const ZONE_VIEW = 3.5; // disc diameters across the close view; zone B ends at 3

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

/** @param {Place} one @param {Place} other */
export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** @param {Place} from @param {Place} to @param {number} share @returns {Place} */
export const between = (from, to, share) => [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share];

/** @param {Place} place @returns {Place} */
export const rounded = ([x, y]) => [Math.round(x * 100) / 100, Math.round(y * 100) / 100];

/** @param {number[]} line @returns {[Place, Place]} */
export const endsOf = (line) => [
  [line[0], line[1]],
  [line[line.length - 2], line[line.length - 1]],
];

/** @param {Size} photo @param {Size} pane @returns {View} */
export function wholeView(photo, pane) {
  const zoom = 0.98 * Math.min(pane.width / photo.width, pane.height / photo.height);
  return { zoom, centre: [photo.width / 2, photo.height / 2] };
}

/** @param {Circle} disc @param {Size} pane @returns {View} */
export function zoneView(disc, pane) {
  return { zoom: Math.min(pane.width, pane.height) / (ZONE_VIEW * disc.diameter), centre: disc.centre };
}

/**
 * Panes stand side by side, and all show the same view.
 * @param {View} view
 * @param {Size} pane
 * @param {Place} onScreen
 * @returns {Place}
 */
export function toPhoto({ zoom, centre }, pane, [x, y], panes = 1) {
  const middle = pane.width * (clamp(Math.floor(x / pane.width), 0, panes - 1) + 0.5);
  return [centre[0] + (x - middle) / zoom, centre[1] + (y - pane.height / 2) / zoom];
}

/** @param {View} view @param {Size} pane @param {Place} place @returns {Place} */
export function toScreen({ zoom, centre }, pane, [x, y]) {
  return [pane.width / 2 + (x - centre[0]) * zoom, pane.height / 2 + (y - centre[1]) * zoom];
}

/**
 * `fixed` stays where it is on the screen.
 * @param {View} view
 * @param {number} factor
 * @param {Place} fixed
 * @returns {View}
 */
export function magnified(view, factor, fixed) {
  const zoom = clamp(view.zoom * factor, ZOOMS.least, ZOOMS.most);
  return { zoom, centre: between(fixed, view.centre, view.zoom / zoom) };
}

/** @param {View} view @param {Place} step On the screen. @returns {View} */
export function panned({ zoom, centre }, [across, down]) {
  return { zoom, centre: [centre[0] - across / zoom, centre[1] - down / zoom] };
}

/**
 * How far along from `start` to `stop` a place lies, as a share.
 * @param {Place} start
 * @param {Place} stop
 * @param {Place} place
 */
function shareAlong(start, stop, place) {
  const [across, down] = [stop[0] - start[0], stop[1] - start[1]];
  return ((place[0] - start[0]) * across + (place[1] - start[1]) * down) / (across ** 2 + down ** 2) || 0;
}

/** @param {number[]} line @param {Place} place */
export function distanceToLine(line, place) {
  let least = Infinity;
  for (let at = 0; at + 2 < line.length; at += 2) {
    const [start, stop] = endsOf(line.slice(at, at + 4));
    least = Math.min(least, distance(place, between(start, stop, clamp(shareAlong(start, stop, place), 0, 1))));
  }
  return least;
}

/**
 * The segment with the nearest centreline, among those whose edge is within `leeway`.
 * @param {Segment[]} segments
 * @param {Place} place
 * @param {number} leeway
 */
export function segmentAt(segments, place, leeway) {
  /** @type {Segment | null} */
  let nearest = null;
  let least = Infinity;
  for (const segment of segments) {
    const away = distanceToLine(segment.line, place);
    if (away < least && away <= segment.reach + leeway) [nearest, least] = [segment, away];
  }
  return nearest;
}

/**
 * What a swap takes: the segment's vessel, and its branches of the same class.
 * @param {Segment[]} segments Parents come first.
 * @param {Segment} segment
 */
export function withBranches(segments, segment) {
  const numbers = new Set();
  for (const { number, vessel, parent, kind } of segments) {
    if (vessel === segment.vessel || (kind === segment.kind && numbers.has(parent))) numbers.add(number);
  }
  return segments.filter(({ number }) => numbers.has(number));
}

/**
 * An outline moved and scaled as the server will, or a circle if there is none.
 * @param {Outline | null} old
 * @param {Circle} circle
 * @returns {Outline}
 */
export function placedOutline(old, { centre, diameter }) {
  const angles = Array.from({ length: 91 }, (_, index) => (index * Math.PI) / 45);
  const from = old ?? {
    centre: [0, 0],
    diameter: 2,
    outline: angles.flatMap((angle) => [Math.cos(angle), Math.sin(angle)]),
  };
  const outline = from.outline.map(
    (value, index) => centre[index % 2] + ((value - from.centre[index % 2]) * diameter) / from.diameter,
  );
  return { centre, diameter, outline };
}

/**
 * A caliper with one edge slid across the vessel, as near to `place` as it gets without passing the other.
 * @param {[Place, Place]} edges
 * @param {number} moved 0 or 1.
 * @param {Place} place
 * @returns {[Place, Place]}
 */
export function withEdgeAt(edges, moved, place) {
  const [fixed, loose] = [edges[1 - moved], edges[moved]];
  const edge = rounded(between(fixed, loose, Math.max(shareAlong(fixed, loose, place), 1 / distance(fixed, loose))));
  return moved ? [fixed, edge] : [edge, fixed];
}

/**
 * A caliper wider or narrower about its middle, and at least a pixel.
 * @param {[Place, Place]} edges
 * @param {number} factor
 * @returns {[Place, Place]}
 */
export function widened([one, other], factor) {
  const spare = (Math.max(factor, 1 / distance(one, other)) - 1) / 2;
  return [rounded(between(one, other, -spare)), rounded(between(one, other, 1 + spare))];
}

/**
 * Middles for labels near their places, on the side away from `centre`, such that none covers another or any place.
 * A label for which there is no room gets null. All is on the screen.
 * @param {Place[]} places
 * @param {Place} centre
 * @param {Size} size
 */
export function placeLabels(places, centre, size) {
  /** @type {(Place | null)[]} */
  const middles = [];
  /** @param {Place} one @param {Place | null} other @param {number} share */
  const overlaps = (one, other, share) =>
    other !== null &&
    Math.abs(one[0] - other[0]) < share * size.width &&
    Math.abs(one[1] - other[1]) < share * size.height;
  for (const place of places) {
    const outwards = Math.atan2(place[1] - centre[1], place[0] - centre[0]);
    /** @type {Place[]} */
    const spots = [1, 1.6, 2.4, 3.2].flatMap((far) =>
      [0.9, -0.9, 0.4, -0.4, 1.6, -1.6, 0].map(
        (turn) =>
          /** @type {Place} */ ([
            place[0] + far * (size.width / 2 + 16) * Math.cos(outwards + turn),
            place[1] + far * (size.height / 2 + 20) * Math.sin(outwards + turn),
          ]),
      ),
    );
    const isFree = (/** @type {Place} */ spot) =>
      !middles.some((other) => overlaps(spot, other, 1)) && !places.some((other) => overlaps(spot, other, 0.65));
    middles.push(spots.find(isFree) ?? null);
  }
  return middles;
}

/**
 * An axis that takes in the values, with round ticks about `spacing` pixels apart or more.
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 * @param {number} spacing
 */
export function axis(values, from, to, spacing) {
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const spare = (most - least) * 0.04 || Math.abs(least) * 0.05 || 1;
  const [low, high] = [least - spare, most + spare];
  const rough = ((high - low) * spacing) / Math.abs(to - from);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) =>
    Number(((first + index) * step).toPrecision(6)),
  );
  return { ticks, at: (/** @type {number} */ value) => from + ((value - low) / (high - low)) * (to - from) };
}
