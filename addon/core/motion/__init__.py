"""Makes the shapes of splats follow their points, from nothing but where those were and where they are."""
