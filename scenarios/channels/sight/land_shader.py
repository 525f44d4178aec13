"""The program that colours the ground and the sky, from what each pixel's ray has found."""

import functools
from typing import Any

from scenarios.channels.rendering.shaders import compiled
from scenarios.channels.sight.classes import ICE, MUD, SKY, SOIL

# Every size of the pattern goes into this.
PATTERN_PERIOD_M = 1540.0

_VERTEX = """
uniform vec3 forward, right, down;
out vec3 ray;
void main() {
    vec2 corner = vec2(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1);
    ray = forward + corner.x * right + corner.y * down;
    gl_Position = vec4(corner, 0, 1);
}"""
_FRAGMENT = (
    f"const float SKY = {SKY}, ICE = {ICE}, MUD = {MUD}, SOIL = {SOIL};"
    + """
uniform sampler2DShadow shadows;
uniform sampler2D pattern, shapes, classes;
uniform mat4 to_clip, to_shadow;
uniform vec3 eye, to_lamp, lamp, sky, haze, grass, earth, soil;
uniform vec2 in_world_m;
uniform float haze_per_m, cover, clouds, pixel_rad;
in vec3 ray;
out vec4 shade;

// About 1, for a pixel that covers 2 ^ blur metres
vec4 detail(vec2 place_m, float size_m, float blur) {
    return 2 * textureLod(pattern, place_m / size_m, blur + log2(512 / size_m));
}

vec3 sky_light(vec3 way) {
    float up = max(way.z, 0), sunward = max(dot(way, to_lamp), 0);
    float thick = detail(30 * way.xy / (up + 0.15), 140, -1).a - 1;
    vec3 cloud = 0.45 * lamp + 0.75 * sky - 0.35 * max(thick, 0);
    vec3 above = mix(vec3(0.3, 0.6, 1.25) * sky, cloud, smoothstep(-0.05, 0.25, thick + 0.8 * clouds - 0.42));
    above += lamp * (0.2 * pow(sunward, 12) + 3 * smoothstep(0.9994, 0.9998, sunward));
    return mix(above, haze, exp(-up / (0.07 + 25 * haze_per_m)));
}

vec3 ground_light(vec3 way, vec3 point, vec4 shape, float kind) {
    vec3 n = normalize(vec3(-shape.yz, 1));
    float distance_m = length(point - eye), facing = max(-dot(way, n), 0.02);
    float blur = log2(distance_m * pixel_rad * inversesqrt(facing));
    vec2 place_m = point.xy + in_world_m;
    float far = detail(place_m, 140, blur).a - 1;
    vec4 fine = detail(place_m, 2, blur), coarse = detail(place_m.yx, 11, blur);

    float blotch = far + 0.5 * (coarse.a - 1) + 0.15 * (fine.r - 1);
    float grassy = smoothstep(-0.1, 0.1, blotch + cover - 0.5 - 1.5 * (1 - n.z));
    vec3 albedo = mix(earth * mix(fine.b, fine.g, 0.6), grass * fine.r * (0.5 + 0.5 * coarse.r), grassy);
    float gloss = 0;
    if (kind >= SOIL) {
        float dug = clamp(-80 * shape.w, 0, 1), tint = fract(0.618 * (kind - SOIL) + 0.5);
        albedo = soil * (0.5 + tint) * fine.b * (0.6 + 0.4 * coarse.g) * (1 - 0.4 * dug);
    } else if (kind == MUD) {
        albedo = 0.3 * earth * vec3(1, 0.9, 0.8) * fine.b;
        gloss = 0.35 * smoothstep(0.9, 1.15, coarse.a);
    } else if (kind == ICE) {
        albedo = vec3(0.5, 0.62, 0.72) * (0.5 + 0.5 * fine.b);
        gloss = 0.8;
    }
    albedo *= (0.55 + 0.45 * coarse.a) * (1 + 0.4 * far);

    float lit = texture(shadows, 0.5 * (to_shadow * vec4(point + 0.03 * n, 1)).xyz + 0.5);
    vec3 light = albedo * (sky * (0.5 + 0.5 * n.z) + lamp * lit * max(dot(n, to_lamp), 0));
    float grazing = (1 - facing) * (1 - facing), glint = pow(max(dot(reflect(way, n), to_lamp), 0), 40);
    light = mix(light, haze, 0.6 * gloss * grazing * grazing) + 0.5 * gloss * lit * glint * lamp;
    return mix(haze, light, exp(-haze_per_m * distance_m));
}

void main() {
    float kind = texelFetch(classes, ivec2(gl_FragCoord.xy), 0).r;
    if (kind == SKY) {
        shade = vec4(sqrt(sky_light(normalize(ray))), 1);
        gl_FragDepth = 0.9999999;
    } else {
        vec4 shape = texelFetch(shapes, ivec2(gl_FragCoord.xy), 0);
        vec3 point = eye + shape.x * ray;
        vec4 clip = to_clip * vec4(point, 1);
        shade = vec4(sqrt(ground_light(normalize(ray), point, shape, kind)), 1);
        gl_FragDepth = 0.5 * clip.z / clip.w + 0.5;
    }
}"""
)


@functools.cache
def land_program() -> Any:
    return compiled(_VERTEX, _FRAGMENT)
