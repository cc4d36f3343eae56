// The shapes of the page's state and of the server's answers. This file has no code.

/** @typedef {[number, number]} Place In the photo's pixels, unless it is said to be on the screen. */
/** @typedef {{centre: Place, diameter: number}} Circle */
/** @typedef {Circle & {outline: number[]}} Outline A line is a flat list: x, y, x, y. */
/** @typedef {{zoom: number, centre: Place}} View */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {"artery" | "vein" | "vessel"} Kind */
/** @typedef {"" | "accepted" | "excluded"} Verdict */
/** @typedef {"look" | "swap" | "brush" | "erase" | "disc" | "cup" | "fovea"} Tool */

/**
 * @typedef {object} Row One photo in the list.
 * @property {number} index
 * @property {string} key
 * @property {string} image
 * @property {string} id
 * @property {string} status
 * @property {string} message
 * @property {string} flags
 * @property {string} eye
 * @property {string} review
 * @property {string} corrected
 * @property {string} outlier
 * @property {number} doubt From 1 on, something is doubted.
 * @property {number | null} quality
 * @property {number | null} crae_px
 * @property {number | null} crve_px
 * @property {number | null} avr
 */

/**
 * @typedef {object} Cohort
 * @property {string} folder
 * @property {string} folderId
 * @property {string} method
 * @property {boolean} isMeasured
 * @property {boolean} isBlind
 * @property {number} largestUpload
 * @property {{name: string, isOwn: boolean, isNumeric: boolean}[]} columns
 * @property {Record<string, {weight: number, words: string}>} flags
 * @property {Row[]} rows
 */

/** @typedef {{texts: string[], numbers: (number | null)[]}} Cells One column, by the rows' indices. */
/** @typedef {{column: string, test: string, value: string}} Condition */

/**
 * @typedef {object} Listing The filters, the order and the plot.
 * @property {string} search
 * @property {string} show
 * @property {string} flag
 * @property {string} least
 * @property {string} most
 * @property {Condition[]} conditions
 * @property {keyof Row | ""} sort
 * @property {number} sign
 * @property {number} page
 * @property {boolean} asTiles
 * @property {string} plotX
 * @property {string} plotY
 */

/**
 * @typedef {object} Facts What the server says of one eye.
 * @property {string} version
 * @property {Record<string, string>} row
 * @property {Record<string, number | string | null>} automatic
 * @property {Record<string, number | string>} withheld
 * @property {string} readOnly Why, if it is.
 * @property {string} trouble
 * @property {boolean} takesNote
 * @property {string[]} sameEye
 * @property {Outline | null} disc
 * @property {Outline | null} cup
 * @property {Place | null} fovea
 * @property {number} edits
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 */

/**
 * @typedef {object} Segment
 * @property {number} number As in segments.csv.
 * @property {Kind} kind
 * @property {number} vessel
 * @property {number | null} parent
 * @property {number[]} line
 * @property {number[]} marks
 * @property {number} reach
 * @property {Place} anchor A place that is on this segment alone.
 */

/**
 * @typedef {object} CalibreVessel An artery or vein that enters zone B.
 * @property {number} number Of its segment there.
 * @property {number[]} segments
 * @property {Kind} kind
 * @property {number} width
 * @property {number} share
 * @property {boolean} isTicked
 * @property {number} doubt The chance that its class is wrong.
 * @property {number} doubtEffect On AVR; 0 if that is too small to point out.
 * @property {number[]} marks
 * @property {number[]} caliper
 * @property {boolean} canDivide
 * @property {boolean} isSwapped
 * @property {boolean} isTickedByHand
 * @property {boolean} givesWay
 * @property {boolean} hasSetWidth
 */

/** @typedef {{action: "draw", label: Kind | "background", strokes: {width: number, points: Place[]}[]}} Drawing */
/** @typedef {{action: "disc" | "cup", x: number, y: number, diameter: number}} Placing */
/** @typedef {{action: "width", x: number, y: number, edges: [Place, Place]}} Widening */
/** @typedef {{action: "fovea" | "swap" | "swap_segment" | "tick" | "daughters", x: number, y: number}} Pointing */
/** @typedef {Drawing | Placing | Widening | Pointing | {action: "undo" | "redo"}} Edit */

/**
 * @typedef {object} Change An edit, a verdict or a note that is yet to be stored.
 * @property {string} key
 * @property {string} name
 * @property {string} [version] Of the eye as it was seen.
 * @property {Edit} [edit]
 * @property {Verdict} [review]
 * @property {string} [note]
 */

/**
 * @typedef {object} OpenEye
 * @property {string} key
 * @property {Facts} facts
 * @property {ImageBitmap | null} photo
 * @property {ImageBitmap | null} mask
 * @property {Segment[]} segments
 * @property {CalibreVessel[]} calibreVessels
 * @property {Edit[]} landing Edits that are stored, but not yet in the mask and the shapes.
 * @property {boolean} isCurrent Whether all that is shown is of the stored version.
 */

/**
 * @typedef {object} Card The figures of the segment under the pointer.
 * @property {Record<string, number | string | null>} row
 * @property {{levels: number[], step: number, edges: number[], at: number[]} | null} profile
 */

/** @typedef {{kind: "methods", masks: Record<string, ImageBitmap | null>, problems: Record<string, string>}} Methods */
/** @typedef {{kind: "photos", key: string, picture: ImageBitmap | null, problem: string}} Pair */

/**
 * @typedef {object} State
 * @property {Cohort | null} cohort
 * @property {Record<string, Cells>} cells The columns that filters and the plot have needed.
 * @property {Listing} listing
 * @property {string[]} queue The review queue's keys. It is fixed when it starts.
 * @property {string[]} browsed The keys of the list from which an eye was opened.
 * @property {{inQueue: boolean, queueKey: string, openKey: string}} place
 * @property {string} wanted The key in the address.
 * @property {OpenEye | null} eye
 * @property {Size} stage
 * @property {View} view
 * @property {boolean} showsZone
 * @property {Tool} tool
 * @property {Kind} paint
 * @property {number} brushSize
 * @property {Record<string, {isOn: boolean, opacity: number}>} layers
 * @property {boolean} isBare
 * @property {{place: Place, onScreen: Place, isShifted: boolean, isOfKeys: boolean} | null} pointer
 * @property {Edit | null} gesture The edit that a drag would make if it ended now.
 * @property {Card | null} card
 * @property {Place | null} selected A place on the chosen vessel, as its number may change with an edit.
 * @property {Methods | Pair | null} comparison
 * @property {"off" | "first" | "second"} flicker
 * @property {Change[]} outbox
 * @property {string} unsavedReason
 * @property {string[]} problems They stay until they are dismissed.
 * @property {string} notice It is of the screen that is shown, and goes with it.
 * @property {string} lastVerdict
 */

export {};
