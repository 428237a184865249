/* The loop of blend.glsl, which takes a tile's entries in order until it is opaque. Without CONTACT, it stops at the
 * first block in which a splat meets a wall. */

for (bool has_more = block < end_block; has_more && showing > closed;) {
  if (all(equal(next_bits, uvec4(0u))) && block < end_block && !is_at_wall) {
    uint lines = block * uint(LINES);
    next_bits = texelFetch(line_bits, cell(lines + uint(tile.x)), 0) &
                texelFetch(line_bits, cell(lines + uint(SIDE + tile.y)), 0) &
                (block == first_block ? first_bits : ALL_BITS) & (block + 1u == end_block ? last_bits : ALL_BITS);
#if WALLED && !CONTACT
    is_at_wall = !all(equal(next_bits & texelFetch(line_bits, cell(lines + uint(2 * SIDE)), 0), uvec4(0u)));
    next_bits = is_at_wall ? uvec4(0u) : next_bits;
#endif
    block += uint(!is_at_wall);
  }
  for (int part = 0; part < (CONTACT != 0 ? SPLATS_PER_TURN / 2 : SPLATS_PER_TURN); part++) {
    if ((bits.x | bits.y | bits.z | bits.w) == 0u) {
      bits = next_bits;
      next_bits = uvec4(0u);
      base = (block - 1u) * uint(BLOCK);
    }
    uint word = bits.x != 0u ? 0u : bits.y != 0u ? 1u : bits.z != 0u ? 2u : 3u;
    uint found = bits.x != 0u ? bits.x : bits.y != 0u ? bits.y : bits.z != 0u ? bits.z : bits.w;
    uint lowest = found & (0u - found);
    bits ^= uvec4(equal(uvec4(word), uvec4(0u, 1u, 2u, 3u))) * lowest;
    uint entry = found != 0u ? base + 32u * word + bit_number(lowest) : 0u;
    /* With none left it reads the first record, whose every bit pattern unpacks to a finite shape and colour. */
    uint index = found != 0u ? float_to_index(texelFetch(entries, cell(entry), 0).y) : 0u;
#if CONTACT
    vec2 pair = texelFetch(order, cell(index >= MEETS_WALL ? index - MEETS_WALL : 0u), 0).xy;
    float depth = index >= MEETS_WALL ? pair.x : -FAR;
    index = index >= MEETS_WALL ? index_on(pair.y) : index;
#endif
    Record record = unpack_record(texelFetch(records, cell(index), 0));
    uvec2 words = texelFetch(paints, cell(index), 0).xy;
#if DEPTH
    vec4 paint = vec4(vec3(found != 0u ? depth : 0.0), -1.0);
#else
    vec4 paint = vec4(unpack_colour(words.x), -1.0);
#endif

    vec2 fade = fade_of(record.opacity, fringe, record.sigma.x);
    vec2 per_pixel = FALLOFF / record.sigma, offset = vec2(origin) + 0.5 - record.centre;
    vec2 right = vec2(record.axis.x, -record.axis.y) * per_pixel, up = record.axis.yx * per_pixel;
    vec2 local = found != 0u ? offset.x * right + offset.y * up : vec2(FAINTEST);
    bool is_near = dot(local, local) < FAINTEST;
    local = is_near ? local : vec2(0.0);
    float bottom = is_near ? record.opacity * exp2(-dot(local, local)) : 0.0;
    vec2 ratios = exp2(-vec2(dot(2.0 * local + right, right), dot(2.0 * local + up, up)));
    vec3 bends = exp2(-2.0 * vec3(dot(right, right), dot(right, up), dot(up, up)));
#if CONTACT
    vec3 slant = unpack_slant(words.y);
    vec3 depths = vec3(dot(slant.xy, right), dot(slant.xy, up), dot(slant.xy, local)) / FALLOFF + vec3(0.0, 0.0, depth);
#endif
#if SURFACE
    depths = even_plane(depths, depth);
    vec2 bounds = even_bounds(depth);
#endif
    for (int column = 0; column < TILE; column++) {
      float value = bottom, ratio = ratios.y;
      for (int row = 0; row < TILE; row++) {
        int i = column * TILE + row;
        float alpha = alpha_of(value, fade);
#if SURFACE
        float here = clamp(dot(depths, vec3(column, row, 1.0)), bounds.x, bounds.y);
        pixels[i] = with_layer(pixels[i], vec2(here, paint.r), here > limits[i] ? alpha : 0.0);
#elif CONTACT
        alpha *= share_below((limits[i] - dot(depths, vec3(column, row, 1.0))) * (1.0 / slant.z));
#endif
#if COUNTING
        paint.rgb = vec3(0.0);
        pixels[i].rg += float(alpha > 0.0) * vec2(1.0, float(pixels[i].a > opaque));
#endif
#if !SURFACE
        pixels[i] += paint * (alpha * pixels[i].a);
#endif
        value *= ratio;
        ratio *= bends.z;
      }
      bottom *= ratios.x;
      ratios *= bends.xy;
    }
  }
  showing = 0.0;
  for (int i = 0; i < PIXELS; i++) {
    showing = WITH_PIXEL(showing, pixels[i].a);
  }
  has_more = (block < end_block && !is_at_wall) || !all(equal(bits | next_bits, uvec4(0u)));
}
