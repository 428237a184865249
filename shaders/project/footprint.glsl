/* A splat on the screen, before it is packed into a record. */

struct Footprint {
  vec2 centre;       /* pixels, from the bottom left */
  vec3 covariance;   /* xx, xy, yy */
  float determinant; /* kept beside it: xx * yy - xy * xy cancels to noise for a long, thin splat */
  float opacity;     /* 0 when culled, negative for a ring */
  vec3 colour;
  float depth;
  vec3 leaning; /* the covariances of its view depth with x, with y and with itself */
};

float determinant_of(vec3 covariance)
{
  return covariance.x * covariance.z - covariance.y * covariance.y;
}

float major_variance(vec3 covariance)
{
  return 0.5 * (covariance.x + covariance.z) + length(vec2(0.5 * (covariance.x - covariance.z), covariance.y));
}

Record record_of(Footprint footprint)
{
  vec3 c = footprint.covariance;
  float skew = 0.5 * (c.x - c.z), spread = length(vec2(skew, c.y)), major = major_variance(c);
  vec2 axis = skew >= 0.0 ? vec2(spread + skew, c.y) : vec2(c.y, spread - skew);

  Record record;
  record.centre = footprint.centre;
  record.axis = spread > 1e-9 ? normalize(axis.y < 0.0 ? -axis : axis) : vec2(1.0, 0.0);
  record.sigma = sqrt(vec2(major, footprint.determinant / major));
  record.opacity = footprint.opacity;
  return record;
}

vec3 slant_of(Footprint footprint, Record record)
{
  vec2 c = footprint.leaning.xy;
  vec2 slopes = vec2(dot(c, record.axis), dot(c, vec2(-record.axis.y, record.axis.x))) / record.sigma;
  return vec3(slopes, sqrt(max(footprint.leaning.z - dot(slopes, slopes), 0.0)));
}
