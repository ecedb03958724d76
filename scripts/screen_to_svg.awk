# Turns `tmux capture-pane -e -N -p` into SVG. Run it with LC_ALL=C, and give the variables
# `columns`, `rows`, `ink` and `paper`. Every character is taken to be one column wide.

BEGIN {
    WIDTH = 9; HEIGHT = 18; MARGIN = 10
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' ",
        columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN
    print "font-family='DejaVu Sans Mono' font-size='15' shape-rendering='crispEdges'>"
    printf "<rect width='100%%' height='100%%' fill='%s'/>\n", paper
}

function rgb(red, green, blue) { return sprintf("#%02x%02x%02x", red, green, blue) }

function level(step) { return step ? 55 + 40 * step : 0 }

# The colour cube and the grey ramp. The explorer uses none of the first 16.
function indexed(number,    grey) {
    grey = 8 + 10 * (number - 232)
    if (number >= 232) return rgb(grey, grey, grey)
    number -= 16
    return rgb(level(int(number / 36)), level(int(number / 6) % 6), level(number % 6))
}

function set_style(parameters,    count, codes, at, code, color) {
    count = split(parameters == "" ? "0" : parameters, codes, ";")
    for (at = 1; at <= count; at++) {
        code = codes[at] + 0
        if (code == 38 || code == 48) {
            if (codes[at + 1] == 5) { color = indexed(codes[at + 2]); at += 2 }
            else { color = rgb(codes[at + 2], codes[at + 3], codes[at + 4]); at += 4 }
            if (code == 38) foreground = color; else background = color
        }
        if (code == 0 || code == 39) foreground = ""
        if (code == 0 || code == 49) background = ""
        if (code == 0) bold = underlined = reversed = 0
        if (code == 1) bold = 1
        if (code == 4) underlined = 1
        if (code == 7) reversed = 1
    }
}

function box(x, y, height, color) {
    printf "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>", x, y, WIDTH, height, color
}

function draw(letter, x, y,    front, back, swap) {
    front = foreground ? foreground : ink
    back = background ? background : paper
    if (reversed) { swap = front; front = back; back = swap }
    if (back != paper) box(x, y, HEIGHT, back)
    if (underlined) box(x, y + HEIGHT - 2, 1, front)
    if (letter == "▀") box(x, y, HEIGHT / 2, front)
    else if (letter == "▄") box(x, y + HEIGHT / 2, HEIGHT / 2, front)
    else if (letter != " ")
        printf "<text x='%d' y='%d' fill='%s' font-weight='%s'><![CDATA[%s]]></text>",
            x, y + HEIGHT - 4, front, bold ? "bold" : "normal", letter
}

{
    for (x = MARGIN; $0 != ""; $0 = substr($0, RLENGTH + 1)) {
        if (match($0, /^\033\[[0-9;]*m/)) set_style(substr($0, 3, RLENGTH - 3))
        else if (match($0, /^.[\200-\277]*/)) {
            draw(substr($0, 1, RLENGTH), x, MARGIN + (NR - 1) * HEIGHT)
            x += WIDTH
        }
    }
    print ""
}

END { print "</svg>" }
